"""Holds Hermes' admin rules for a command however it is spelt.

Hermes checks `/stop-log` against `user_allowed_commands` as typed, and `/stop_log` not at all.
"""

import re
from typing import Any

from . import modules
from .declaration import Json

_COMMAND = re.compile(r"/([\w-]+)")


def _policy(runner: Any, source: object) -> Any:
    rules = modules.load("gateway.slash_access")
    if hasattr(rules, "policy_for_runner_source"):
        return rules.policy_for_runner_source(runner, source)
    return rules.policy_for_source(runner.config, source)


def typed_command(event: Any) -> str:
    match = _COMMAND.match(getattr(event, "text", None) or "")
    return match[1].lower() if match else ""


def _may_run(name: str, event: Any, runner: Any) -> bool:
    policy = _policy(runner, event.source)
    listed = (each.replace("_", "-") for each in policy.user_allowed_commands)
    return bool(policy.can_run(event.source.user_id, name)) or name in listed


def refusal(name: str, event: Any, runner: Any) -> str | None:
    """What to answer instead of running the command, if anything."""
    if "-" not in name or typed_command(event) == name:
        return None
    try:
        return None if _may_run(name, event, runner) else f"⛔ /{name} is admin-only here."
    except Exception:
        return f"This Hermes' admin rules can be checked for only one spelling. Type /{name}."


def respelling(names: list[str], event: Any, runner: Any) -> Json | None:
    """A verdict that takes a command past Hermes' check when it is listed with underscores."""
    try:
        name = typed_command(event)
        if "-" not in name or name not in names:
            return None
        is_refused = not _policy(runner, event.source).can_run(event.source.user_id, name)
        if not is_refused or not _may_run(name, event, runner):
            return None
    except Exception:
        return None
    return {"action": "rewrite", "text": f"/{name.replace('-', '_')}{event.text[len(name) + 1 :]}"}
