"""Works out which chat, user and session an event belongs to."""

import threading
from contextvars import Context, ContextVar
from typing import Any

from .declaration import Json
from .payload import picker

UNBOUND_HOOKS = ("pre_gateway_dispatch", "post_gateway_admission", "gateway_platform_event")
_CHAT_FACTS = ("platform", "chat_id", "chat_type", "thread_id", "user_id", "message_id")
# HERMES_SESSION_ID is left out: it can be empty, or another chat's.
_VARIABLES = {f"HERMES_SESSION_{fact.upper()}": fact for fact in _CHAT_FACTS} | {
    "HERMES_SESSION_KEY": "session_key"
}
_pick_source = picker([*_CHAT_FACTS, "is_bot"])

# Older Hermes tells a command nothing of its chat, but dispatched its message in the same task.
dispatched: ContextVar[tuple[Any, Any] | None] = ContextVar("bridge_dispatched", default=None)
# Under `isolation: host` not even that arrives, and this is the only sign of serving chats.
has_seen_a_chat = threading.Event()


def _known(facts: Json) -> Json:
    return {
        name: value if isinstance(value, bool) else str(getattr(value, "value", value))
        for name, value in facts.items()
        if value is not None and value != ""
    }


def of_context(context: Context, session_id: object = None, platform: object = None) -> Json:
    """Reads the variables themselves: Hermes' accessor falls back on a stale environment."""
    origin = _known({"platform": platform, "session_id": session_id})
    for variable, value in context.items():
        fact = _VARIABLES.get(variable.name)
        if fact and value and isinstance(value, str):
            origin[fact] = value
    return origin


def of_message(event: Any, gateway: Any) -> Json:
    source = getattr(event, "source", None)
    facts = _pick_source(source)
    facts["message_id"] = getattr(event, "message_id", None) or facts["message_id"]
    try:
        facts["session_key"] = gateway._session_key_for_source(source)
    except Exception:
        facts["session_key"] = None
    return _known(facts)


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
