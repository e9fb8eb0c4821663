"""Notices when somebody writes during another's turn, which Hermes may feed their words into."""

from collections import deque
from typing import Any

from . import internals, origin
from .declaration import Json
from .internals import BusyHandler
from .mid_turn import put_in_front

# The decisions that are made while a turn acts. `shim.ts` has the same list.
HOOKS = ("llm_execution", "pre_tool_call", "transform_tool_result")

# The origins of allowed users' messages outside direct chats, oldest first.
_messages: deque[Json] = deque(maxlen=2048)


def _note(event: Any, gateway: Any) -> None:
    message = origin.of_message(event, gateway)
    is_new = not _messages or _messages[-1] != message
    if is_new and "user_id" in message and internals.is_authorised(gateway, event.source):
        _messages.append(message)


def _noting(handler: BusyHandler, _adapter: Any, gateway: Any) -> BusyHandler:
    async def handle(event: Any, session_key: str) -> bool:
        if not getattr(event, "internal", False) and _is_in_group(event):
            _note(event, gateway)
        return await handler(event, session_key)

    return handle


def _is_in_group(event: Any) -> bool:
    return getattr(getattr(event, "source", None), "chat_type", "dm") != "dm"


def watch(event: Any, gateway: Any) -> None:
    """Call it with each dispatched message."""
    if _is_in_group(event):
        _note(event, gateway)
        put_in_front(_noting, event, gateway)


def marked(turn: Json) -> Json:
    """A turn's origin, with `is_joined` if another person has written since its message."""
    key = turn.get("session_key")
    written = [it for it in _messages.copy() if key and it.get("session_key") == key]
    ids = [it.get("message_id") for it in written]
    # A turn that no message started could be answering any of them.
    start = ids.index(turn.get("message_id")) + 1 if turn.get("message_id") in ids else 0
    is_joined = any(it["user_id"] != turn.get("user_id") for it in written[start:])
    return turn | {"is_joined": True} if is_joined else turn
