"""Slash commands. They always answer: an exception would read as "unknown command"."""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable
from contextvars import copy_context
from typing import Any

from . import admin_rules, internals, origin, sending
from .declaration import Json
from .home_bridge import HomeBridge
from .hosted_plugin import HostedPlugin
from .profiles import ADVICE, is_another_profiles
from .queue_items import Call

_COMMAND_SECONDS = 120
# Hermes' terminal gives up on a command after 30 s.
_TERMINAL_SECONDS = 28


async def _send_all_but_last(plugin: HostedPlugin, parts: list[str], to: Json) -> list[str]:
    """A handler can return one message. Returns the parts that are left for it."""
    for index, text in enumerate(parts[:-1]):
        try:
            await asyncio.to_thread(sending.send, plugin.home, {"to": to, "text": text})
        except Exception:
            return parts[index:]
    return parts[-1:]


def _explain(plugin: HostedPlugin, cause: str, in_chat: bool) -> str:
    text = f"{plugin.name} is not working: {cause}. Run hermes-plugins doctor for details."
    return f"```\n{re.sub('`+', chr(39), text)}\n```" if in_chat else text


def command_handler(
    bridge: HomeBridge, plugin: HostedPlugin, name: str
) -> Callable[[str], Awaitable[str | None]]:
    async def handle(raw_args: str = "") -> str | None:
        context = copy_context()
        dispatched = origin.dispatched.get()
        if is_another_profiles(plugin, dispatched[0] if dispatched else None):
            return f"/{name} belongs to another profile. To use it here, {ADVICE}."
        if dispatched and (refusal := admin_rules.refusal(name, *dispatched)):
            return refusal
        source = origin.of_command(*dispatched) if dispatched else origin.of_context(context)
        if internals.gateway():
            in_chat = "chat_id" in source
            # In a gateway, a caller with no platform would count as unknown.
            source.setdefault("platform", "cli")
        else:
            in_chat = origin.has_seen_a_chat.is_set()
        seconds = _COMMAND_SECONDS if in_chat else _TERMINAL_SECONDS
        frame = {
            "method": "command",
            "line": f"/{name} {raw_args}",
            "format": "chat" if in_chat else "text",
            "at": time.time(),
            "monotonic": time.monotonic(),
            "origin": source,
            "dropped": plugin.losses.dropped + plugin.losses.unconfirmed,
        }
        call = Call(plugin, frame, context)
        try:
            bridge.call(call)
            result: Any = await asyncio.wait_for(asyncio.wrap_future(call.future), seconds)
        except TimeoutError:
            return _explain(plugin, f"/{name} gave no answer within {seconds} s", in_chat)
        except Exception as error:
            return _explain(plugin, plugin.set_aside or str(error), in_chat)
        if result is None:
            return _explain(plugin, f"it no longer has /{name}; restart Hermes", in_chat)
        parts = (
            await _send_all_but_last(plugin, result["parts"], source)
            if in_chat
            else result["parts"]
        )
        return "\n\n".join(parts) or None

    return handle
