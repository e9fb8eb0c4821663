"""One plugin that runs in Node: its declaration, settings and health."""

import os
import re
import time
from collections import deque
from contextvars import copy_context
from pathlib import Path
from typing import Any

from . import hermes
from .backlog import Losses
from .declaration import DECLARATION_FILE, Json, read_declaration
from .restore import restore_packages

_STRIKES = 3
_STRIKES_WITHIN_SECONDS = 600
_LONGEST_MESSAGE = 500
# The SDK leaves these in the data folder while there is work to pick up after a restart.
_UNFINISHED_WORK = (".resume", "outbox.json")


class HostedPlugin:
    """Create it inside register(), where the context is the owning profile's."""

    def __init__(self, ctx: Any, folder: Path) -> None:
        self.ctx = ctx
        self.context = copy_context()
        self.home = hermes.home()
        self.folder = folder
        self.declaration = read_declaration(folder)
        self.manifest = self.declaration["manifest"]
        self.name = self.manifest["name"]
        self.entry = Path(os.path.normpath(folder / self.declaration["entry"]))
        self.runtime = folder / "node" / "runtime.js"
        self.runtime_version = tuple(
            map(int, re.findall(r"\d+", self.declaration["runtimeVersion"])[:3])
        )
        self.last_fired: dict[str, float] = {}
        self.errors = 0
        self.last_error: Json | None = None
        self.losses = Losses()
        self.set_aside: str | None = None
        self.has_met_another_profile = False
        self._strikes: deque[float] = deque(maxlen=_STRIKES)
        self._settings: Json | None = None

    def settings(self) -> Json:
        """Read once for each Node process, so that a gate and its plugin use the same rules."""
        settings = self._settings
        if settings is None:
            ids = [*self.manifest["replaces"], self.name]
            settings = self._settings = self.context.copy().run(hermes.settings, ids)
        return settings

    def source(self) -> Json:
        """What Node needs in order to load the plugin."""
        restore_packages(self.home)
        self._settings = None
        context = self.context.copy()
        secrets = {
            name: context.run(hermes.secret, name, self.home) for name in self.manifest["secrets"]
        }
        return {
            "name": self.name,
            "entry": self.entry,
            "settings": self.settings(),
            "secrets": {name: value for name, value in secrets.items() if value},
            "listens": any(
                each["hook"] == "gateway_platform_event" for each in self.manifest["observers"]
            ),
        }

    def fingerprint(self) -> object:
        """Changes when the plugin is updated; None while its files are missing."""
        try:
            stats = [path.stat() for path in (self.entry, self.folder / DECLARATION_FILE)]
        except OSError:
            return None
        return [(stat.st_ino, stat.st_mtime_ns, stat.st_size) for stat in stats]

    def has_unfinished_work(self) -> bool:
        data = self.home / "plugin-data" / self.name
        return any(os.path.exists(data / name) for name in _UNFINISHED_WORK)

    def note_error(self, where: str, message: str) -> None:
        self.errors += 1
        self.last_error = {
            "at": time.time(),
            "where": str(where)[:_LONGEST_MESSAGE],
            "message": str(message)[:_LONGEST_MESSAGE],
        }

    def strike(self, cause: str) -> None:
        """Records that Node went down while this plugin's code was running."""
        now = time.monotonic()
        self._strikes.append(now)
        self.note_error("node", cause)
        if len(self._strikes) == _STRIKES and now - self._strikes[0] < _STRIKES_WITHIN_SECONDS:
            self.set_aside = (
                f"it was set aside after taking Node down {_STRIKES} times ({cause}); "
                "update or remove it, then restart Hermes"
            )

    def forgive(self) -> None:
        self.set_aside = None
        self._strikes.clear()
