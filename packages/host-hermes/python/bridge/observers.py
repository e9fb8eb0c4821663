"""Callbacks that watch. They run on Hermes' threads, so they only stamp, pick and enqueue."""

import time
from collections.abc import Callable
from contextvars import ContextVar, copy_context
from typing import Any

from . import internals, origin
from .declaration import Json
from .home_bridge import HomeBridge
from .hosted_plugin import HostedPlugin
from .profiles import is_another_profiles

Callback = Callable[..., object]
Streams = set[tuple[object, object, object]]

_MOST_STREAMS = 1024
# Hermes' check reads files, and several plugins ask about one message in a row.
_last_check: ContextVar[tuple[object, bool]] = ContextVar("bridge_checked", default=(None, True))


def is_from_stranger(hook: str, kwargs: Json) -> bool:
    """Hermes dispatches a message before it authorises the sender."""
    if hook != "pre_gateway_dispatch":
        return False
    event = kwargs.get("event")
    checked, is_stranger = _last_check.get()
    if checked is not event:
        internals.meet(kwargs.get("gateway"))
        is_stranger = not internals.is_authorised(
            kwargs.get("gateway"), getattr(event, "source", None)
        )
        _last_check.set((event, is_stranger))
    return is_stranger


def observer(
    bridge: HomeBridge,
    plugin: HostedPlugin,
    hook: str,
    streams_with_text: Streams,
    prefix: str = "",
) -> Callback:
    route = prefix + hook
    is_unbound = hook in origin.UNBOUND_HOOKS
    writer = bridge.writer
    queue = writer.queue

    def enqueue(kwargs: Json) -> None:
        try:
            reader = plugin.readers.get(route)
            if reader is None:
                return
            subscription, pick = reader
            if "tools" in subscription and kwargs.get("tool_name") not in subscription["tools"]:
                return
            if is_unbound and is_from_stranger(hook, kwargs):
                return
            if is_another_profiles(plugin, kwargs.get("event")):
                return
            if len(queue) >= writer.room:
                plugin.losses.dropped += 1
                return
            if hook == "pre_llm_call":
                origin.note_sender(kwargs)
            if hook == "gateway_platform_event":
                kwargs = internals.with_actor(kwargs)
            known = (is_unbound and origin.of_payload(hook, kwargs)) or (
                kwargs.get("session_id"),
                kwargs.get("platform"),
            )
            queue.append(
                (plugin, route, time.time(), time.monotonic(), pick(kwargs), copy_context(), known)
            )
            if writer.asleep:
                writer.wake()
        except Exception as error:
            plugin.losses.dropped += 1
            plugin.note_error(hook, f"the event could not be read ({type(error).__name__})")

    def on_event(**kwargs: Any) -> None:
        enqueue(kwargs)

    def on_stream_start(**kwargs: Any) -> None:
        # A retry starts the same stream again.
        streams_with_text.discard(
            (kwargs.get("session_id"), kwargs.get("turn_id"), kwargs.get("iteration"))
        )
        enqueue(kwargs)

    def on_stream_delta(**kwargs: Any) -> None:
        reader = plugin.readers.get(route)
        if reader and not reader[0].get("firstText"):
            enqueue(kwargs)
            return
        stream = (kwargs.get("session_id"), kwargs.get("turn_id"), kwargs.get("iteration"))
        if (
            stream in streams_with_text
            or not kwargs.get("delta")
            or kwargs.get("kind") not in (None, "text")
        ):
            return
        if len(streams_with_text) >= _MOST_STREAMS:
            streams_with_text.clear()
        streams_with_text.add(stream)
        enqueue(kwargs)

    if hook == "on_stream_delta":
        return on_stream_delta
    return on_stream_start if hook == "on_stream_start" else on_event
