"""Notices when somebody writes during another's turn, which Hermes may feed their words into."""

from collections import deque
from contextvars import copy_context
from dataclasses import dataclass
from typing import Any

from . import admin_rules, internals, modules, origin
from .declaration import Json
from .internals import BusyHandler
from .mid_turn import put_in_front

# The decisions that are made while a turn acts. `shim.ts` has the same list.
HOOKS = ("llm_execution", "pre_tool_call", "transform_tool_result")
# The commands whose text Hermes gives to a running turn.
_ENTERING = ("steer", "deny")


@dataclass
class _Message:
    conversation: str
    user: str
    can_enter: bool
    began_a_turn: bool = False


# Allowed users' messages outside direct chats, newest first. Many turns name no message id.
_messages: deque[_Message] = deque(maxlen=2048)


def _note(event: Any, gateway: Any, can_enter: bool) -> None:
    facts = origin.of_message(event, gateway)
    key, user = facts.get("session_key"), facts.get("user_id")
    if key and user and internals.is_authorised(gateway, event.source):
        message = _Message(key, user, can_enter)
        # Each plugin that acts notes it.
        if not _messages or _messages[0] != message:
            _messages.appendleft(message)


def _noting(handler: BusyHandler, _adapter: Any, gateway: Any) -> BusyHandler:
    async def handle(event: Any, session_key: str) -> bool:
        if not getattr(event, "internal", False) and _is_in_group(event):
            _note(event, gateway, can_enter=True)
        return await handler(event, session_key)

    return handle


def _is_in_group(event: Any) -> bool:
    return getattr(getattr(event, "source", None), "chat_type", "dm") != "dm"


def watch(event: Any, gateway: Any) -> None:
    """Call it with each dispatched message."""
    if _is_in_group(event):
        typed = admin_rules.typed_command(event)
        known = typed and modules.call("hermes_cli.commands", "resolve_command", typed)
        _note(event, gateway, can_enter=not typed or getattr(known, "name", typed) in _ENTERING)
        put_in_front(_noting, event, gateway)


def _written_in(turn: Json) -> list[_Message]:
    return [it for it in _messages.copy() if it.conversation == turn.get("session_key")]


def note_start(kwargs: Json) -> None:
    """A turn is taken to answer its sender's last message, even if Hermes began it unasked."""
    if not _messages or not kwargs.get("sender_id") or kwargs.get("platform") == "subagent":
        return
    turn = origin.of_context(copy_context())
    if last := next((it for it in _written_in(turn) if it.user == turn.get("user_id")), None):
        last.began_a_turn = True


def marked(turn: Json) -> Json:
    """A turn's origin, with `is_joined` if another person has written since its message."""
    for message in _written_in(turn):
        if message.user == turn.get("user_id"):
            if message.began_a_turn:
                break
        elif message.can_enter:
            return turn | {"is_joined": True}
    return turn
