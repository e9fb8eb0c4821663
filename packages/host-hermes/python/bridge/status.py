"""Records the bridge's health for `hermes-plugins doctor`. It holds no payloads."""

import contextlib
import json
import os
import sys
import threading
import time
from collections.abc import Iterable
from pathlib import Path

from . import hermes, internals
from .declaration import Json
from .hosted_plugin import HostedPlugin

_VERSION = 1
_LARGEST_FILE_BYTES = 1024 * 1024
_CLOCK_JUMP_SECONDS = 60


def _earlier_firings(file: Path) -> dict[str, Json]:
    try:
        with file.open("rb") as stream:
            plugins = json.loads(stream.read(_LARGEST_FILE_BYTES))["plugins"]
        return {name: dict(plugin["last_fired"]) for name, plugin in plugins.items()}
    except Exception:
        return {}


class StatusFile:
    def __init__(self, home: Path) -> None:
        self._folder = home / "node-plugins" / "status"
        self._lock = threading.Lock()
        self._earlier: dict[str, Json] | None = None
        self._written: Json | None = None
        self._role = "cli"
        self._clock_offset = time.time() - time.monotonic()
        self._clock_jump: Json | None = None

    def update(
        self, node: Json, plugins: Iterable[HostedPlugin], access: list[Json] | None
    ) -> None:
        """Writes if anything changed. A full or read-only disk is left for `doctor` to find."""
        with self._lock, contextlib.suppress(OSError):
            features_off = internals.features_off()
            if internals.gateway() or features_off:
                self._role = "gateway"
            # A bridge of the first protocol in this process writes the plain name.
            suffix = "-2" if "_node_bridge_protocol_1" in sys.modules else ""
            file = self._folder / f"{self._role}{suffix}.json"
            if self._earlier is None:
                self._earlier = _earlier_firings(file)
                # Left by a kill. A living writer that loses its own tries again in a second.
                for leftover in self._folder.glob(f"{self._role}.*.tmp"):
                    leftover.unlink(missing_ok=True)
            records = {
                plugin.name: {
                    "protocol": plugin.declaration["protocol"],
                    "last_fired": self._earlier.get(plugin.name, {}) | plugin.last_fired,
                    "errors": plugin.errors,
                    "last_error": plugin.last_error,
                    "dropped": plugin.losses.dropped,
                    "unconfirmed": plugin.losses.unconfirmed,
                    "set_aside": plugin.set_aside,
                }
                for plugin in plugins
            }
            status: Json = {"role": self._role, "node": node, "plugins": records}
            status["features_off"] = features_off or []
            status["access"] = access
            status["clock_jump"] = self._latest_clock_jump()
            if records and status != self._written:
                self._write(file, status)
                self._written = status

    def _latest_clock_jump(self) -> Json | None:
        offset = time.time() - time.monotonic()
        if abs(offset - self._clock_offset) > _CLOCK_JUMP_SECONDS:
            self._clock_jump = {"seconds": round(offset - self._clock_offset)}
        self._clock_offset = offset
        return self._clock_jump

    def _write(self, file: Path, status: Json) -> None:
        header = {
            "version": _VERSION,
            "pid": os.getpid(),
            "updated_at": time.time(),
            "hermes_version": hermes.version(),
            "hooks": hermes.hooks(),
        }
        # One level at a time, so that a deleted home is not brought back.
        self._folder.parent.mkdir(exist_ok=True)
        self._folder.mkdir(mode=0o700, exist_ok=True)
        temporary = file.with_suffix(f".{os.getpid()}.tmp")
        try:
            temporary.write_text(json.dumps(header | status), "utf-8")
            temporary.replace(file)
        finally:
            temporary.unlink(missing_ok=True)
