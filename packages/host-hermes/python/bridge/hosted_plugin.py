"""One plugin that runs in Node: its declaration, settings and health."""

import glob
import os
import re
import time
from collections import deque
from collections.abc import Callable, Collection
from contextvars import copy_context
from pathlib import Path
from typing import Any

from . import configuration, hermes
from .backlog import Losses
from .declaration import DECLARATION_FILE, Declaration, Json, Subscription, Tool, read_declaration
from .payload import Picker, picker
from .restore import restore_packages

STOP_SIGNAL = "stop-signal:"
DECISION = "decision:"
STORE_VARIABLE = "HERMES_PLUGINS_STORE"
_STRIKES = 3
_STRIKES_WITHIN_SECONDS = 600
_LONGEST_MESSAGE = 500
# The SDK leaves these in the data folder while there is work to pick up after a restart.
_UNFINISHED_WORK = (".resume", "outbox.json")
_OFF = ("", "false", "no", "off", "0", "[]")


class HostedPlugin:
    """Create it inside register(), where the context is the owning profile's."""

    def __init__(self, ctx: Any, folder: Path) -> None:
        self.ctx = ctx
        self.context = copy_context()
        self.home = hermes.home()
        self.folder = folder
        # By hook, with a prefix for stop signals and decisions. An update replaces them.
        self.readers: dict[str, tuple[Subscription, Picker]] = {}
        self.reads_changed_at: dict[str, float] = {}
        # It rises when Node must load the plugin again.
        self.revision = 0
        self.on_update: Callable[[], None] = lambda: None
        self.needs_restart: str | None = None
        # What an owner is to be told, by key. None withdraws it.
        self.notices: dict[str, str | None] = {}
        self.offered_tools: list[Tool] = []
        self.transform_result: Callable[..., object] | None = None
        self._adopt(read_declaration(folder))
        self._adopted = self._seen = self._fingerprint()
        self.name = self.manifest["name"]
        self.runtime = folder / "node" / "runtime.js"
        self.last_fired: dict[str, float] = {}
        self.errors = 0
        self.last_error: Json | None = None
        self.losses = Losses()
        self.set_aside: str | None = None
        self.has_met_another_profile = False
        self._strikes: deque[float] = deque(maxlen=_STRIKES)
        self._configured: Json | None = None
        self._first_env_file: Json | None = None

    def settings(self) -> Json:
        """Read once for each revision, so that a gate and its plugin use the same rules."""
        settings: Json = self._configuration()["settings"]
        return settings

    def is_on(self, setting: str | None) -> bool:
        """For `onlyWith`, from the value as it was written."""
        if setting is None:
            return True
        default = self.manifest["settings"].get(setting, {}).get("default")
        value = self.settings().get(setting, default)
        return value.strip().lower() not in _OFF if isinstance(value, str) else bool(value)

    def has_schedules(self) -> bool:
        return bool(self.manifest.get("schedules"))

    def starts_with_gateway(self) -> bool:
        # Only Node can see whether messages wait in a database.
        may_have_messages = "send" in self.manifest["needs"] and bool(self.store_url())
        return (
            self.has_schedules() or self.manifest.get("startsWithHost", False) or may_have_messages
        )

    def store_url(self) -> str | None:
        url: str | None = self._configuration()["store"]
        return url

    def source(self) -> Json:
        """What Node needs in order to load the plugin."""
        restore_packages(self.home)
        manifest = self.manifest
        reads = {
            kind: {each["hook"]: [field["path"] for field in each["fields"]] for each in hooks}
            for kind, hooks in (
                ("observers", manifest["observers"]),
                ("decisions", manifest["decisions"]),
            )
        }
        return self._configuration() | {
            "name": self.name,
            "entry": self.entry,
            "listens": "gateway_platform_event" in self.readers and not self.set_aside,
            "declared": {
                "replaces": manifest["replaces"],
                "keys": list(manifest["settings"]),
                **reads,
            },
        }

    def refresh(self, has_config_changed: bool) -> None:
        """Takes up a new version of the plugin, and changed settings, secrets and time zone."""
        earlier, now = self._seen, self._fingerprint()
        self._seen = now
        # An update writes the code first, so code alone must have stood still for a moment.
        is_declared_anew = now[1] not in (None, self._adopted[1])
        is_updated = is_declared_anew or (now != self._adopted and all(now) and now == earlier)
        if is_updated:
            self._adopted, entry = now, self.entry
            self._update(read_declaration(self.folder))
            if self.entry != entry:
                self._adopted = [configuration.stamp(self.entry), now[1]]
        if is_updated or has_config_changed:
            before, self._configured = (
                self._configured,
                self.context.copy().run(self._read_configuration),
            )
            if is_updated or before not in (None, self._configured):
                self.set_aside = None
                self._strikes.clear()
                self.revision += 1

    def _update(self, declaration: Declaration) -> None:
        if declaration["protocol"] != self.declaration["protocol"]:
            self.needs_restart = "its new version needs a restart of Hermes"
            return
        before = self.readers
        self._adopt(declaration)
        for route, (subscription, _) in before.items():
            now = self.readers.get(route)
            if not now or any(field not in subscription["fields"] for field in now[0]["fields"]):
                self.reads_changed_at[route] = time.monotonic()
        self.context.copy().run(self.on_update)

    def _adopt(self, declaration: Declaration) -> None:
        self.declaration = declaration
        self.manifest = declaration["manifest"]
        self.entry = Path(os.path.normpath(self.folder / declaration["entry"]))
        self.runtime_version = tuple(
            map(int, re.findall(r"\d+", declaration["runtimeVersion"])[:3])
        )
        kinds = {
            "": self.manifest["observers"],
            DECISION: self.manifest["decisions"],
            STOP_SIGNAL: declaration["stopSignals"],
        }
        self.readers = {
            prefix + each["hook"]: (each, picker(field["path"] for field in each["fields"]))
            for prefix, subscriptions in kinds.items()
            for each in subscriptions
        }

    def _fingerprint(self) -> list[object]:
        return [configuration.stamp(path) for path in (self.entry, self.folder / DECLARATION_FILE)]

    def _configuration(self) -> Json:
        if self._configured is None:
            self._configured = self.context.copy().run(self._read_configuration)
        return self._configured

    def _read_configuration(self) -> Json:
        return {
            "settings": hermes.settings([*self.manifest["replaces"], self.name]),
            "secrets": self._secrets(self.manifest["secrets"]),
            "store": self._secrets([STORE_VARIABLE]).get(STORE_VARIABLE),
            "timeZone": configuration.time_zone(),
        }

    def _secrets(self, names: Collection[str]) -> Json:
        """Hermes may go on giving the value that it started with, so an edit of .env wins."""
        if not names:
            return {}
        now = configuration.env_file(self.home)
        if self._first_env_file is None:
            self._first_env_file = now
        found = {
            name: configuration.as_meant(name, hermes.secret(name, self.home), self.home)
            if now.get(name) == self._first_env_file.get(name)
            else now.get(name)
            for name in names
        }
        return {name: value for name, value in found.items() if value}

    def has_unfinished_work(self) -> bool:
        data = self.home / "plugin-data" / self.name
        if any(os.path.exists(data / name) for name in _UNFINISHED_WORK):
            return True
        return bool(glob.glob("spool/*.json", root_dir=data))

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
