"""Cuts Hermes' payloads down to the declared fields, and turns them into JSON."""

import dataclasses
import json
import math
import os
import re
from collections.abc import Callable, Iterable, Mapping
from datetime import date
from enum import Enum
from functools import partial
from pathlib import PurePath
from types import SimpleNamespace
from typing import Any

from . import call_costs, callers, undercounts
from .declaration import Json

Getter = Callable[[str], Any]
Picker = Callable[[Any], Json]

_COMMAND = re.compile(r"/([\w:-]{1,64})(?=[@\s]|$)", re.ASCII)
_SCALARS = (str, int, float, list, tuple)
_DEEPEST = 32


def _length_of(name: str, get: Getter) -> int | None:
    value = get(name)
    if isinstance(value, list):
        parts = (part.get("text") if isinstance(part, dict) else part for part in value)
        return len("\n".join(part for part in parts if isinstance(part, str)))
    return len(value) if isinstance(value, str) else len(str(value)) if value else None


def _file_bytes(get: Getter) -> int | None:
    # Measured now, because Hermes may delete the file before Node hears of it.
    try:
        return os.stat(os.fspath(get("file_path"))).st_size
    except (OSError, TypeError, ValueError):
        return None


def _command(get: Getter) -> str | None:
    text = get("text")
    match = _COMMAND.match(text) if isinstance(text, str) else None
    return match[1].lower() if match else None


def _interrupted(get: Getter) -> bool | None:
    # Each of Hermes' API modes ends this sentence in its own way.
    error = get("error")
    return True if isinstance(error, str) and error.startswith("Agent interrupted ") else None


def _first_message_lines(get: Getter) -> int | None:
    # An event that Hermes joined from several texts keeps the first one's platform message.
    first = getattr(get("raw_message"), "text", None)
    return first.count("\n") + 1 if isinstance(first, str) else None


def _deriver(name: str) -> Callable[[Getter], object] | None:
    """The twin of `derive` in the SDK: these let a plugin do without the private sibling."""
    if name.endswith("_chars"):
        return partial(_length_of, name.removesuffix("_chars"))
    if name == "first_message_lines":
        return _first_message_lines
    derivers: dict[str, Callable[[Getter], object]] = {
        "file_bytes": _file_bytes,
        "command": _command,
        "interrupted": _interrupted,
        "estimated_usd": call_costs.estimated_usd,
        "undercount": undercounts.of_call,
        "uncounted_calls": undercounts.of_turn,
    }
    return derivers.get(name)


def picker(paths: Iterable[str]) -> Picker:
    """A function that copies dotted paths out of dictionaries and objects."""
    names: list[str] = []
    below: dict[str, list[str]] = {}
    for path in paths:
        name, _, rest = path.partition(".")
        if name == "user_input":
            # Node works these fields out of the message.
            names.append("user_message")
        elif rest:
            below.setdefault(name, []).append(rest)
        else:
            names.append(name)
    nested = [(name, picker(rest)) for name, rest in below.items()]
    derived = [(name, derive) for name in names if (derive := _deriver(name))]

    def pick(source: Any) -> Json:
        get: Getter = source.get if isinstance(source, dict) else lambda n: getattr(source, n, None)
        picked = {name: get(name) for name in names}
        for name, pick_below in nested:
            value = get(name)
            if value is None and name == "caller":
                value = callers.of_payload(get)
            if value is not None and not isinstance(value, _SCALARS):
                picked[name] = pick_below(value)
        for name, derive in derived:
            if picked[name] is None:
                picked[name] = derive(get)
        # Hermes has no task for a plugin's own model call.
        if picked.get("aux_task") in ("", "unknown"):
            picked["aux_task"] = callers.calling_plugin() or picked["aux_task"]
        return picked

    return pick


def _plain(value: Any) -> object:
    """One step from a Python value towards JSON. A live object becomes null."""
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, PurePath):
        return str(value)
    if isinstance(value, set | frozenset):
        return list(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, SimpleNamespace):
        return vars(value)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name, None) for field in dataclasses.fields(value)}
    return None


def _scrubbed(value: Any, ancestors: tuple[int, ...] = ()) -> object:
    """The slow way, for NaN, odd keys and cycles."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if id(value) in ancestors or len(ancestors) > _DEEPEST:
        return None
    path = (*ancestors, id(value))
    if isinstance(value, dict):
        return {str(key): _scrubbed(item, path) for key, item in list(value.items())}
    if isinstance(value, list | tuple):
        return [_scrubbed(item, path) for item in value]
    return _scrubbed(_plain(value), path)


_encode = json.JSONEncoder(default=_plain, allow_nan=False, separators=(",", ":")).encode


def to_json(value: object) -> str:
    """ASCII only, so a lone surrogate cannot break the pipe."""
    try:
        return _encode(value)
    except (ValueError, TypeError, RuntimeError):
        return _encode(_scrubbed(value))
