"""Works out which chat, user and session an event belongs to."""

import contextlib
import math
import threading
from collections import deque
from contextvars import Context, ContextVar, copy_context
from typing import Any

from . import internals, senders
from .declaration import Json

UNBOUND_HOOKS = ("pre_gateway_dispatch", "post_gateway_admission", "gateway_platform_event")
_CHAT_FACTS = ("platform", "chat_id", "chat_type", "thread_id", "user_id", "message_id")
# HERMES_SESSION_ID is left out: it can be empty, or another chat's.
_VARIABLES = {f"HERMES_SESSION_{fact.upper()}": fact for fact in _CHAT_FACTS} | {
    "HERMES_SESSION_KEY": "session_key"
}

# Older Hermes tells a command nothing of its chat, but dispatched its message in the same task.
dispatched: ContextVar[tuple[Any, Any] | None] = ContextVar("bridge_dispatched", default=None)
# Under `isolation: host` not even that arrives, and this is the only sign of serving chats.
has_seen_a_chat = threading.Event()
# A command such as /sethome starts no session, so Hermes keeps no record of whose chat it was.
_direct_chats: deque[Json] = deque(maxlen=256)
# A profile can be reached through its own bot and through the default profile's.
_sources: deque[Any] = deque(maxlen=256)


def _pick_source(source: object) -> Json:
    facts = (*_CHAT_FACTS, "is_bot")
    if isinstance(source, dict):
        return {fact: source.get(fact) for fact in facts}
    return {fact: getattr(source, fact, None) for fact in facts}


def _known(facts: Json) -> Json:
    return {
        name: value if isinstance(value, bool) else str(getattr(value, "value", value))
        for name, value in facts.items()
        if value is not None and value != ""
    }


def _of_variables(context: Context, session_id: object = None, platform: object = None) -> Json:
    """Reads the variables themselves: Hermes' accessor falls back on a stale environment."""
    origin = _known({"platform": platform, "session_id": session_id})
    for variable, value in context.items():
        fact = _VARIABLES.get(variable.name)
        if fact and value and isinstance(value, str):
            origin[fact] = value
    return origin


def of_context(
    context: Context, session_id: object = None, platform: object = None, at: float = math.inf
) -> Json:
    """The origin of what happened in `context`, at that monotonic time or else now."""
    origin = _of_variables(context, session_id, platform)
    return origin | _known({"user_id": senders.of_turn(origin, at)})


def note_sender(kwargs: Json) -> None:
    """Call it with the arguments of `pre_llm_call`, before its origin is worked out."""
    senders.note(_of_variables(copy_context()), kwargs.get("platform"), kwargs.get("sender_id"))


def of_source(source: object) -> Json:
    return _known(_pick_source(source))


def of_message(event: Any, gateway: Any) -> Json:
    source = getattr(event, "source", None)
    given = {
        "message_id": getattr(event, "message_id", None),
        "session_key": internals.session_key(gateway, source),
    }
    return of_source(source) | _known(given)


def of_command(event: Any, gateway: Any) -> Json:
    """A command runs outside any session, so its conversation's current one is looked up."""
    origin = of_message(event, gateway)
    with contextlib.suppress(Exception):
        session_id = gateway.session_store.peek_session_id(origin["session_key"])
        origin |= _known({"session_id": session_id})
    return origin


def is_direct(origin: Json) -> bool:
    return origin.get("chat_type") == "dm" and "chat_id" in origin and "user_id" in origin


def note_message(event: Any, gateway: Any) -> None:
    """Remembers, in Python alone, which chat a command is about to come from."""
    dispatched.set((event, gateway))
    has_seen_a_chat.set()
    internals.meet(gateway)
    source = getattr(event, "source", None)
    if getattr(source, "profile", None):
        _sources.appendleft(source)
    chat = of_source(source)
    chat.pop("message_id", None)
    if is_direct(chat) and chat not in direct_chats_seen():
        _direct_chats.appendleft(chat)


def latest_source(profile: str, platform: object, chat_id: object) -> Any:
    """Where that profile's latest message in that chat came from, if it was a recent one."""
    wanted = (profile, platform, chat_id)
    matches = (it for it in _sources.copy() if (it.profile, it.platform, it.chat_id) == wanted)
    return next(matches, None)


def direct_chats_seen() -> list[Json]:
    return list(_direct_chats.copy())


def of_payload(hook: str, kwargs: Json) -> Json | None:
    """The origin of a hook that runs before any session is bound; None for the others."""
    if hook == "pre_gateway_dispatch":
        return of_message(kwargs.get("event"), kwargs.get("gateway"))
    if hook == "post_gateway_admission":
        given = {name: kwargs.get(name) for name in ("session_key", "message_id")}
        return _known(_pick_source(kwargs.get("source")) | given)
    if hook == "gateway_platform_event":
        payload = kwargs.get("payload")
        facts = payload if isinstance(payload, dict) else {}
        given = {name: facts.get(name) for name in ("chat_id", "thread_id")}
        return _known(
            {"platform": kwargs.get("platform"), "user_id": facts.get("actor_id"), **given}
        )
    return None
