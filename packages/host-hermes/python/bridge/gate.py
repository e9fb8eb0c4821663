"""Applies a plugin's gate while the plugin cannot answer. Its twins in the SDK, gate.ts and
gate-rule.ts, explain how a rule with a slip in it is read, and report the slip."""

import re
from collections.abc import Iterable

from .declaration import Gate, Json

_KEYS = ("tool", "pattern", "argument")
_SHELLS = ("shell", "sh", "zsh", "cmd", "command")
_SHORTEST_CORRECTED = 4
_GLOB_STAR = re.compile(r"(?<![.)\]\\*])(?<!\\.)\*+")


def _bare(name: str) -> str:
    return re.sub(r"[\s_-]", "", name.lower())


def _is_one_slip_apart(a: str, b: str) -> bool:
    start = next((at for at, letter in enumerate(a) if b[at : at + 1] != letter), len(a))
    x, y = a[start:], b[start:]
    return x[1::-1] + x[2:] == y or x[1:] == y or x == y[1:] or x[1:] == y[1:]


def _close_name(typed: str, names: Iterable[str]) -> str | None:
    bare = _bare(typed)
    close = [
        name
        for name in names
        if _bare(name) == bare
        or (len(name) >= _SHORTEST_CORRECTED and _is_one_slip_apart(bare, _bare(name)))
    ]
    return min(close, key=lambda name: (name != typed, _bare(name) != bare), default=None)


def _listed(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


def _read_pattern(typed: str) -> str:
    pattern = re.sub(r"^/(.+)/g?ig?$", r"\1", typed.replace("\b", r"\b"))
    return _GLOB_STAR.sub("*.*", re.sub(r"(^|[|(])\*+", r"\1", pattern))


def _read_rule(written: object, gate: Gate) -> list[Json]:
    entry = written if isinstance(written, dict) else {"tool": written}
    fields = {_close_name(str(key), _KEYS): value for key, value in entry.items()}
    pattern, argument = (
        value if isinstance(value := fields.get(key), str) else ""
        for key in ("pattern", "argument")
    )
    known, exempt = gate.get("knownTools", {}), gate.get("exempt", [])
    given = ",".join(name for name in _listed(fields.get("tool")) if isinstance(name, str))
    names = [name.strip() for name in re.split("[,|]", given) if name.strip()]
    is_named = bool(names)
    if not is_named:
        named = [tool for tool in known if tool in entry or tool in entry.values()]
        names, argument = named or list(known if pattern else ()), ""
    rules = []
    for name in names:
        typed = "terminal" if _bare(name) in _SHELLS else name
        meant = _close_name(typed, [*known, *exempt]) or name
        if meant in exempt:
            continue
        for tool in {meant} if _bare(meant) == _bare(name) else {meant, name}:
            read = _close_name(argument, known[tool]) if argument and known.get(tool) else argument
            rule = {"tool": tool, "pattern": _read_pattern(pattern), "argument": read}
            # Node reports the others, which were guessed or corrected.
            rules.append(rule | {"is_as_typed": is_named and meant == name})
    return rules


def rules_of(gate: Gate, settings: Json) -> list[Json]:
    own = [rule for rule in gate.get("rules", []) if rule["tool"] not in gate.get("exempt", [])]
    configured = _listed(settings.get(gate.get("setting", "")))
    return own + [rule for written in configured for rule in _read_rule(written, gate)]


def names_tool(rule: Json, tool: object) -> bool:
    return isinstance(tool, str) and _bare(rule["tool"]) == _bare(tool)


def _some_string(value: object, pattern: re.Pattern[str]) -> bool:
    if isinstance(value, str):
        return pattern.search(value) is not None
    if isinstance(value, dict):
        value = list(value.values())
    return isinstance(value, list | tuple) and any(_some_string(item, pattern) for item in value)


def matches(rule: Json, tool: object, args: object) -> bool:
    """A pattern that Python cannot compile covers every call of its tool."""
    if not names_tool(rule, tool):
        return False
    if not rule.get("pattern"):
        return True
    try:
        if rule.get("argument"):
            args = args.get(_close_name(rule["argument"], args)) if isinstance(args, dict) else None
        # JavaScript's \w and \b know only ASCII; either reading of the pattern holds the call.
        readings = (
            re.compile(rule["pattern"], re.IGNORECASE | flag) for flag in (re.ASCII, re.UNICODE)
        )
        return any(_some_string(args, pattern) for pattern in readings)
    except Exception:
        return True
