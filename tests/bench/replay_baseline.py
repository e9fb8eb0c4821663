"""The yardstick for `replay`: for each event, it opens a file, appends a row and closes it."""

import hashlib
import json
import sys
from typing import Any

TOKENS = ("input", "output", "cache_read", "cache_write", "reasoning")


def hashed(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def row_of(record: dict[str, Any]) -> dict[str, Any]:
    event = record["kwargs"]
    if record["hook"] == "agent_loop_stopped":
        return {
            "ts": record["at"],
            "session": hashed(event["session_key"]),
            "platform": event["platform"],
            "cause": "stop" if "stop" in event["reason"].lower() else "other",
            "detail": event["invalidation_reason"],
        }
    return {
        "ts": record["at"],
        "call": hashed(event["api_request_id"]),
        "session": hashed(event["session_id"]),
        **{name: event[name] for name in ("platform", "provider", "model")},
        **{f"{kind}_tokens": event["usage"].get(f"{kind}_tokens", 0) for kind in TOKENS},
    }


def main(recording: str, ledger: str) -> None:
    with open(recording, encoding="utf-8") as lines:
        for line in lines:
            with open(ledger, "a", encoding="utf-8") as file:
                file.write(json.dumps(row_of(json.loads(line)), separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
