"""The yardstick: ledgers in plain Python that append a line and reload the whole file to report."""

import hashlib
import json
import os
import threading
import time
from collections import defaultdict

from hermes_constants import get_hermes_home

_lock = threading.Lock()
_streams = {}


def _path(name):
    folder = get_hermes_home() / "plugin-data" / "baseline"
    folder.mkdir(parents=True, exist_ok=True)
    return folder / name


def _append(name, row):
    path = _path(name)
    line = json.dumps(row, ensure_ascii=False, separators=(",", ":")) + "\n"
    with _lock:
        with path.open("a", encoding="utf-8") as file:
            file.write(line)
        if path.stat().st_size > 2_000_000:
            kept = path.with_suffix(".tmp")
            kept.write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[-5000:]))
            os.replace(kept, path)


def _rows(name):
    rows = []
    for line in _path(name).read_text(encoding="utf-8-sig").splitlines():
        try:
            row = json.loads(line)
        except ValueError:
            continue
        if isinstance(row, dict):
            rows.append(row)
    return rows


def _text(value, limit, otherwise=""):
    return str(value or "").strip()[:limit] or otherwise


def _count(value):
    return max(int(value), 0) if type(value) in (int, float) else 0


def _grouped(rows, field):
    groups = defaultdict(list)
    for row in rows:
        groups[row.get(field) or "unknown"].append(row)
    return sorted(groups.items(), key=lambda group: (-len(group[1]), group[0]))


def _table(lines):
    widths = [max(len(str(cell)) for cell in column) for column in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join(str(cell).rjust(width) for cell, width in zip(line, widths, strict=True))
        for line in lines
    )


def on_stop(**event):
    reasons = (
        f"{_text(event.get('reason'), 40)} {_text(event.get('invalidation_reason'), 40)}".lower()
    )
    is_new = "new" in reasons or "reset" in reasons
    row = {
        "ts": time.time(),
        "session": hashlib.sha256(str(event.get("session_key")).encode()).hexdigest()[:12],
        "platform": _text(event.get("platform"), 40, "unknown"),
        "cause": "new" if is_new else "stop" if "stop" in reasons else "other",
        "detail": _text(event.get("invalidation_reason"), 40, "unknown"),
    }
    _append("written-stops.jsonl", row)


def on_auxiliary_call(**event):
    usage = event.get("usage") or {}
    labels = ("session_id", "aux_task", "provider", "model", "response_model")
    kinds = ("input", "output", "cache_read", "cache_write", "reasoning")
    row = {
        "ts": event.get("ended_at") or 0.0,
        **{name: _text(event.get(name), 200) for name in labels},
        "retry_count": _count(event.get("retry_count")),
        "streaming": bool(event.get("streaming")),
        "duration_s": round(event.get("api_duration") or 0.0, 3),
        "error_type": _text(event.get("error_type"), 200) or None,
        "has_usage": isinstance(event.get("usage"), dict),
        **{f"{kind}_tokens": _count(usage.get(f"{kind}_tokens")) for kind in kinds},
    }
    _append("written-calls.jsonl", row)


def on_stream_delta(**event):
    if not event.get("delta") or event.get("kind") not in (None, "text"):
        return
    key = (
        _text(event.get("session_id"), 200),
        _text(event.get("turn_id"), 200),
        _count(event.get("iteration")),
    )
    with _lock:
        _streams.setdefault(key, {}).setdefault("first_text", time.monotonic())


def stop_report():
    rows = _rows("stops.jsonl")

    def line(label, group):
        return [
            label,
            len(group),
            sum(row.get("cause") == "stop" for row in group),
            sum(row.get("cause") == "new" for row in group),
            len({row["session"] for row in group if row.get("session")}),
            int(time.time() - max(row.get("ts") or 0 for row in group)),
        ]

    return _table([line(*group) for group in [*_grouped(rows, "platform"), ("total", rows)]])


def aux_report():
    inputs = ("input_tokens", "cache_read_tokens", "cache_write_tokens")
    lines = [
        [
            label,
            len(group),
            sum(bool(row.get("error_type")) for row in group),
            sum(_count(row.get(name)) for row in group for name in inputs),
            sum(_count(row.get("output_tokens")) for row in group),
            sum(row.get("duration_s") or 0 for row in group),
        ]
        for label, group in _grouped(_rows("calls.jsonl"), "aux_task")
    ]
    return _table([*lines, ["total", *map(sum, list(zip(*lines, strict=True))[1:])]])
