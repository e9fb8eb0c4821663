"""Applies a plugin's gate while the plugin cannot answer. The SDK's gate.ts is its twin."""

import re

from .declaration import Gate, Json


def rules_of(gate: Gate, settings: Json) -> list[Json]:
    configured = settings.get(gate.get("setting", ""))
    given = [
        *gate.get("rules", []),
        *(configured if isinstance(configured, list) else [configured]),
    ]
    rules = ({"tool": rule} if isinstance(rule, str) and rule else rule for rule in given)
    named = (rule for rule in rules if isinstance(rule, dict) and isinstance(rule.get("tool"), str))
    return [rule for rule in named if rule["tool"] not in gate.get("exempt", [])]


def _some_string(value: object, pattern: re.Pattern[str]) -> bool:
    if isinstance(value, str):
        return pattern.search(value) is not None
    if isinstance(value, dict):
        value = list(value.values())
    return isinstance(value, list | tuple) and any(_some_string(item, pattern) for item in value)


def matches(rule: Json, tool: object, args: object) -> bool:
    """A pattern that Python cannot compile covers every call of its tool."""
    if rule["tool"] != tool:
        return False
    if not rule.get("pattern"):
        return True
    try:
        if rule.get("argument"):
            args = args.get(rule["argument"]) if isinstance(args, dict) else None
        # JavaScript's \w and \b know only ASCII; either reading of the pattern holds the call.
        readings = (
            re.compile(rule["pattern"], re.IGNORECASE | flag) for flag in (re.ASCII, re.UNICODE)
        )
        return any(_some_string(args, pattern) for pattern in readings)
    except Exception:
        return True
