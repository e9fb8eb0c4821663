"""Keeps the status file's copy of who may use each platform, from which `doctor` names owners."""

import contextlib
import time

from . import access
from .declaration import Json
from .hosted_plugin import HostedPlugin

# A pairing changes neither config.yaml nor .env.
_FRESH_SECONDS = 300


def _without_other_chats(platform: Json) -> Json:
    """Only the home channel's user decides who the owner is."""
    home = (platform["home"] or {}).get("chat_id")
    chats = [chat for chat in platform["directChats"] if chat["chat_id"] == home]
    return platform | {"directChats": chats}


class AccessRecord:
    def __init__(self) -> None:
        self.platforms: list[Json] | None = None
        self._config_version: object = None
        self._due_at = 0.0

    def refresh(self, plugin: HostedPlugin, config_version: object) -> None:
        if config_version == self._config_version and time.monotonic() < self._due_at:
            return
        self._config_version, self._due_at = config_version, time.monotonic() + _FRESH_SECONDS
        platforms = None
        # The probe of Hermes' private members reports one that has changed.
        with contextlib.suppress(Exception):
            found = plugin.context.copy().run(access.describe, plugin.home)["platforms"]
            platforms = [_without_other_chats(each) for each in found]
        self.platforms = platforms
