"""Works out whose turn calls a tool. Hermes gives a handler only a session id and a task id."""

from contextvars import copy_context
from typing import Any

from . import origin
from .declaration import Json

_MOST_KEPT = 2048
_origins: dict[object, Json] = {}


def _keep(key: object, found: Json) -> None:
    if key:
        _origins.pop(key, None)
        _origins[key] = found
    for oldest in list(_origins)[:-_MOST_KEPT]:
        _origins.pop(oldest, None)


def note_turn(**kwargs: Any) -> None:
    """By task as well, because compression can give a running turn a new session."""
    session, platform = kwargs.get("session_id"), kwargs.get("platform")
    is_subagent = platform == "subagent" and session in _origins
    found = _origins[session] if is_subagent else origin.of_context(copy_context(), None, platform)
    _keep(session, found)
    _keep(kwargs.get("task_id"), found)


def note_subagent(**kwargs: Any) -> None:
    """A subagent acts for whoever started it, but does not always inherit their variables."""
    _keep(kwargs.get("child_session_id"), caller(kwargs.get("parent_session_id")))


def caller(session_id: object, task_id: object = None) -> Json:
    noted = _origins.get(session_id) or _origins.get(task_id) or {}
    return noted | origin.of_context(copy_context(), session_id)
