"""Works out for whom a turn runs. Hermes tells its model calls and tools only a few ids."""

import contextlib
import re
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextvars import ContextVar, copy_context
from typing import Any

from . import modules, origin
from .declaration import Json

_MOST_KEPT = 8192
_NAMES = {"HERMES_SESSION_USER_NAME": "user_name", "HERMES_SESSION_CHAT_NAME": "chat_name"}
_PERSON = ("platform", "user_id")
_OF_ONE_TURN = ("root_turn_id", "skills")
_NOT_IN_ORIGIN = (*_NAMES.values(), *_OF_ONE_TURN, "job_id", "job_name", "root_session_id")
_CRON_SESSION = re.compile(r"cron_(.+)_\d{8}_\d{6}")
# How a slash command, a cron job and a chat's topic put a skill in the turn's first message.
_GIVEN_SKILL = re.compile(r'\[IMPORTANT: The (?:user has invoked the )?"([^"\n]{1,200})" skill')

_plugin: ContextVar[str] = ContextVar("bridge_calling_plugin")
# By session, task and turn id.
_callers: OrderedDict[object, Json] = OrderedDict()
_keeping = threading.Lock()


def _keep(found: Json, *keys: object) -> None:
    with _keeping:
        for key in filter(None, keys):
            _callers[key] = found
            _callers.move_to_end(key)
        while len(_callers) > _MOST_KEPT:
            _callers.popitem(last=False)


def _job_of(session: object) -> Json:
    match = _CRON_SESSION.fullmatch(str(session))
    if not match:
        return {}
    job = modules.call("cron.jobs", "get_job", match[1]) or {}
    return {"job_id": match[1], "job_name": job.get("name")}


def _name_of(user: Json) -> object:
    with _keeping:
        known = list(_callers.values())
    same = (it for it in known if all(it.get(fact) == user.get(fact) for fact in _PERSON))
    return next((it["user_name"] for it in same if "user_name" in it), None)


def _work_out(session: object, turn: object, platform: object) -> Json:
    earlier = _callers.get(session)
    if earlier and earlier["root_session_id"] != session and platform == "subagent":
        return earlier
    context = copy_context()
    found = origin.of_context(context, None, platform)
    if earlier and "chat_id" not in found:
        # A background review has the chat's session, but not always its variables.
        found = {name: value for name, value in earlier.items() if name not in _OF_ONE_TURN}
    else:
        variables = {it.name: value for it, value in context.items()}
        names = {fact: variables.get(name) for name, fact in _NAMES.items()}
        if found.get("user_id") != variables.get("HERMES_SESSION_USER_ID"):
            # A queued turn, and the name is that of the one before.
            names["user_name"] = _name_of(found)
        found |= {fact: name for fact, name in names.items() if name and isinstance(name, str)}
        found |= _job_of(session)
    return found | {"root_session_id": session or None, "root_turn_id": turn or None}


def note_turn(**kwargs: Any) -> None:
    """By task and turn as well, because compression can give a running turn a new session."""
    origin.note_sender(kwargs)
    session, turn = kwargs.get("session_id"), kwargs.get("turn_id")
    found = _work_out(session, turn, kwargs.get("platform"))
    message = kwargs.get("user_message")
    if isinstance(message, str) and (skills := _GIVEN_SKILL.findall(message)):
        found = found | {"skills": skills}
    _keep(found, session, kwargs.get("task_id"), turn)


def note_subagent(**kwargs: Any) -> None:
    """A subagent acts for whoever started it, but does not always inherit their variables."""
    parent = _of_turn(kwargs.get("parent_session_id"), kwargs.get("parent_turn_id"), None)
    _keep(parent, kwargs.get("child_session_id"))


def _of_turn(session: object, turn: object, platform: object) -> Json:
    found = _callers.get(turn) or (None if turn else _callers.get(session))
    if found is None:
        found = _callers.get(session) if platform is None else None
        found = found or _work_out(session, turn, platform)
        _keep(found, turn)
    return found


@contextlib.contextmanager
def calling_for(plugin: str) -> Iterator[None]:
    """Marks the model calls made meanwhile as that plugin's."""
    token = _plugin.set(plugin)
    try:
        yield
    finally:
        _plugin.reset(token)


def calling_plugin() -> str | None:
    # Each plugin has its own copy of this module, and so of the variable.
    found = (value for variable, value in copy_context().items() if variable.name == _plugin.name)
    return next(found, None)


def of_payload(get: Callable[[str], Any]) -> Json:
    """A hook's `caller`."""
    found = _of_turn(get("session_id"), get("turn_id"), get("platform"))
    return found | {"plugin": calling_plugin()}


def user_of(session_id: object) -> Json:
    """A subagent stays its starter's, although a queued turn of another's may have begun."""
    noted = _callers.get(session_id) or {}
    is_subagent = noted.get("root_session_id") != session_id
    return {"user_id": noted["user_id"]} if is_subagent and "user_id" in noted else {}


def origin_of(session_id: object, task_id: object = None) -> Json:
    """The origin of a tool call."""
    noted = _callers.get(session_id) or _callers.get(task_id) or {}
    facts = {name: value for name, value in noted.items() if name not in _NOT_IN_ORIGIN}
    return facts | origin.of_context(copy_context(), session_id) | user_of(session_id)
