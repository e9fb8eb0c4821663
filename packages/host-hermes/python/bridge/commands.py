"""Slash commands. They always answer: an exception would read as "unknown command"."""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable
from contextvars import copy_context
from typing import Any

from . import hermes, origin, services
from .declaration import Json
from .hub import Hub
from .member import Member
from .profiles import ADVICE, is_another_profiles
from .session import Call

_COMMAND_SECONDS = 120
# Hermes' terminal gives up on a command after 30 s.
_TERMINAL_SECONDS = 28


async def _send_all_but_last(member: Member, parts: list[str], to: Json) -> list[str]:
    """A handler can return one message. Returns the parts that are left for it."""
    for index, text in enumerate(parts[:-1]):
        try:
            await asyncio.to_thread(services.send, member, {"to": to, "text": text})
        except Exception:
            return parts[index:]
    return parts[-1:]


def _explain(member: Member, cause: str, in_chat: bool) -> str:
    text = f"{member.name} is not working: {cause}. Run hermes-plugins doctor for details."
    return f"```\n{re.sub('`+', chr(39), text)}\n```" if in_chat else text


def command_handler(hub: Hub, member: Member, name: str) -> Callable[[str], Awaitable[str | None]]:
    async def handle(raw_args: str = "") -> str | None:
        context = copy_context()
        dispatched = origin.dispatched.get()
        if is_another_profiles(member, dispatched[0] if dispatched else None):
            return f"/{name} belongs to another profile. To use it here, {ADVICE}."
        source = origin.of_message(*dispatched) if dispatched else origin.of_context(context)
        in_chat = "chat_id" in source if hermes.gateway() else origin.has_seen_a_chat.is_set()
        seconds = _COMMAND_SECONDS if in_chat else _TERMINAL_SECONDS
        frame = {
            "method": "command",
            "line": f"/{name} {raw_args}",
            "format": "chat" if in_chat else "text",
            "at": time.time(),
            "monotonic": time.monotonic(),
            "origin": source,
            "dropped": member.losses.dropped + member.losses.unconfirmed,
        }
        call = Call(member, frame, context)
        try:
            hub.call(call)
            result: Any = await asyncio.wait_for(asyncio.wrap_future(call.future), seconds)
        except TimeoutError:
            return _explain(member, f"/{name} gave no answer within {seconds} s", in_chat)
        except Exception as error:
            return _explain(member, member.set_aside or str(error), in_chat)
        if result is None:
            return _explain(member, f"it no longer has /{name}; restart Hermes", in_chat)
        parts = (
            await _send_all_but_last(member, result["parts"], source)
            if in_chat
            else result["parts"]
        )
        return "\n\n".join(parts) or None

    return handle
