"""Prints the token use in a state.db as JSON lines. Node runs it, having no SQLite of its own."""

import json
import re
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

Record = dict[str, Any]

_TOKENS = [
    f"{kind}_tokens" for kind in ("input", "output", "cache_read", "cache_write", "reasoning")
]
_USAGE = [
    *_TOKENS, "model", "billing_provider", "billing_base_url", "api_call_count",
    "estimated_cost_usd", "actual_cost_usd", "cost_status",
]  # fmt: skip
_SESSION = [
    "id", "source", "user_id", "chat_id", "chat_type", "origin_json", "parent_session_id",
    "started_at", "ended_at", "model_config",
]  # fmt: skip
# The tasks that `sessions` adds up, and those whose calls fire post_api_request.
_SUMMED_TASKS = ("", "voice_chat")
_MAIN_LOOP_TASKS = (*_SUMMED_TASKS, "background_review")
_CRON_SESSION = re.compile(r"cron_(.+)_\d{8}_\d{6}")


def _select(database: sqlite3.Connection, table: str, wanted: list[str]) -> list[Record]:
    """An older Hermes lacks some columns, or the whole table."""
    present = {column[1] for column in database.execute(f"PRAGMA table_info({table})")}
    if not present:
        return []
    columns = ", ".join(name if name in present else "NULL" for name in wanted)
    rows = database.execute(f"SELECT {columns} FROM {table}")
    return [dict(zip(wanted, row, strict=True)) for row in rows]


def _object_in(text: str | bytes | None) -> Record:
    try:
        return dict(json.loads(text or "{}"))
    except (TypeError, ValueError):
        return {}


def _job_names(home: Path) -> dict[str, str]:
    try:
        jobs = _object_in((home / "cron" / "jobs.json").read_bytes())["jobs"]
        return {job["id"]: job.get("name") for job in jobs}
    except (OSError, KeyError, TypeError):
        return {}


def _number(value: object) -> float:
    return value if isinstance(value, int | float) and 0 < value < sys.maxsize else 0


def _is_subagent(session: Record) -> bool:
    """Under the TUI it has its parent's source."""
    is_delegated = "_delegate_from" in _object_in(session["model_config"])
    return is_delegated or session["source"] == "subagent"


def _root_of(session: Record, sessions: dict[str, Record]) -> Record:
    """For a subagent, the session that started it."""
    passed = set()
    while _is_subagent(session) and session["id"] not in passed:
        passed.add(session["id"])
        session = sessions.get(session["parent_session_id"], session)
    return {"root_session_id": str(session["id"])} if passed else {}


def _starter(session: Record, sessions: dict[str, Record], job_names: dict[str, str]) -> Record:
    """A subagent, or a session that compression continued, names only its parent."""
    passed = set()
    while not (session["user_id"] or session["chat_id"]) and session["id"] not in passed:
        passed.add(session["id"])
        session = sessions.get(session["parent_session_id"], session)
    origin = _object_in(session["origin_json"])
    job = _CRON_SESSION.fullmatch(str(session["id"]))
    facts = {
        "platform": session["source"] or "unknown",
        **{key: session[key] or origin.get(key) for key in ("user_id", "chat_id", "chat_type")},
        **{key: origin.get(key) for key in ("user_name", "chat_name")},
        **({"job_id": job[1], "job_name": job_names.get(job[1])} if job else {}),
    }
    return {key: str(value) for key, value in facts.items() if value}


def _host_of(usage: Record) -> list[str]:
    return str(usage["billing_base_url"] or "").split("/")[2:3]


def _route_of(usage: Record, session: Record) -> Record:
    """A side call that went the main model's way is booked to the provider `auto`, or to none."""
    host = _host_of(usage)
    is_same = host == _host_of(session) if host else usage["model"] == session["model"]
    if usage["billing_provider"] not in (None, "", "auto") or not is_same:
        return usage
    return session if session["billing_provider"] else usage


def _described(usage: Record, session: Record) -> Record:
    task = usage.get("task") or ""
    first_at = _number(usage.get("first_seen")) or _number(session["started_at"])
    route = _route_of(usage, session)
    described = {
        "session_id": str(session["id"]),
        "platform": session["source"] or "",
        "task": task,
        "is_main_loop": task in _MAIN_LOOP_TASKS,
        "provider": route["billing_provider"] or "",
        "base_url": route["billing_base_url"] or "",
        "model": usage["model"] or "",
        "first_at": first_at,
        "last_at": _number(usage.get("last_seen")) or _number(session["ended_at"]) or first_at,
        "calls": _number(usage["api_call_count"]),
        **{name: _number(usage[name]) for name in _TOKENS},
    }
    if charged := _number(usage["actual_cost_usd"]):
        described["cost_usd"] = charged
    # Hermes also writes 0 for a cost that it does not know.
    if _number(usage["estimated_cost_usd"]) or usage["cost_status"] == "estimated":
        described["estimated_usd"] = _number(usage["estimated_cost_usd"])
    return described


def past_usage(file: Path) -> Iterator[Record]:
    with closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True, timeout=10)) as database:
        database.text_factory = lambda text: text.decode(errors="replace")
        database.execute("BEGIN")
        sessions = {row["id"]: row for row in _select(database, "sessions", _SESSION + _USAGE)}
        wanted = ["session_id", "task", "first_seen", "last_seen", *_USAGE]
        by_model = _select(database, "session_model_usage", wanted)
    # The two tables count the same calls, so a session's own sums serve only where it has no other.
    itemised = {row["session_id"] for row in by_model if (row["task"] or "") in _SUMMED_TASKS}
    whole = [row | {"session_id": key} for key, row in sessions.items() if key not in itemised]
    job_names = _job_names(file.parent)
    for usage in by_model + whole:
        if any(_number(usage[name]) for name in _TOKENS):
            key = usage["session_id"]
            session = sessions.get(key) or dict.fromkeys(_SESSION + _USAGE) | {"id": key}
            starter = _starter(session, sessions, job_names)
            yield _described(usage, session) | _root_of(session, sessions) | {"starter": starter}


if __name__ == "__main__":
    try:
        lines = (f"{json.dumps(usage)}\n" for usage in past_usage(Path(sys.argv[1]).absolute()))
        sys.stdout.writelines(lines)
    except sqlite3.Error as error:
        sys.exit(str(error))
