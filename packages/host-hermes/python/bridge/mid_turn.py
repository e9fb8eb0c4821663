"""Asks a plugin about messages that arrive mid-turn, for which Hermes fires no hook.

Hermes feeds such a message into the running turn, or queues it and can then lose or repeat it. An
adapter has one handler for them, so ours goes in front of Hermes' own and hands on what passes.
"""

import contextlib
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any
from weakref import WeakSet

from . import hermes
from .hosted_plugin import HostedPlugin


async def _transcripts(event: Any, gateway: Any) -> list[str]:
    """Hermes' own transcription, a moment early. It keeps the result, so none is made twice."""
    with contextlib.suppress(Exception):
        if hermes.is_authorised(gateway, event.source):
            with getattr(gateway, "_standalone_launch_scope", contextlib.nullcontext)():
                return list((await gateway._transcribe_pending_audio_event_once(event))[1])
    return []


class MidTurn:
    def __init__(self, plugin: HostedPlugin, decide: Callable[..., Awaitable[Any]]) -> None:
        self._decide = decide
        self._adapters: WeakSet[Any] = WeakSet()
        self._is_loaded = True
        if hasattr(plugin.ctx, "on_unload"):
            plugin.ctx.on_unload(self._retire)

    def _retire(self) -> None:
        self._is_loaded = False

    def watch(self, event: Any, gateway: Any) -> None:
        """Call it with each dispatched message: one of those starts the turn."""
        with contextlib.suppress(Exception):
            # With several profiles, only Hermes' own handler knows whose message it is.
            if hermes.multiplexes(gateway):
                return
            adapter = gateway.adapters[event.source.platform]
            if adapter not in self._adapters and (handler := adapter._busy_session_handler):
                adapter.set_busy_session_handler(self._in_front_of(handler, adapter, gateway))
                self._adapters.add(adapter)

    def _in_front_of(
        self, handler: Callable[[Any, str], Awaitable[bool]], adapter: Any, gateway: Any
    ) -> Callable[[Any, str], Awaitable[bool]]:
        async def handle(event: Any, session_key: str) -> bool:
            if not self._is_loaded or getattr(event, "internal", False):
                return await handler(event, session_key)
            ask = partial(self._decide, event=event, gateway=gateway, mid_turn=True)
            verdict = await ask() or {}
            if not verdict and (transcripts := await _transcripts(event, gateway)):
                verdict = await ask(transcripts=transcripts) or {}
            if verdict.get("action") == "skip":
                return True
            if verdict.get("action") == "rewrite":
                event.text = verdict["text"]
            if session_key in getattr(adapter, "_active_sessions", (session_key,)):
                return await handler(event, session_key)
            # The turn ended while we waited, and nothing would take this off its queue.
            await adapter.handle_message(event)
            return True

        return handle
