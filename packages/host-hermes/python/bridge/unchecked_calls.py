"""Has an owner told, once for each outage, that model calls went on without a plugin's verdict."""

import math
import time

from .hosted_plugin import HostedPlugin
from .queue_items import Call
from .threads import logger

NOTICE_KEY = "unchecked calls"
_TEXT = (
    "it gave no verdict on some model calls, so they went on unchecked; run hermes-plugins doctor"
)
_RECOVERY_SECONDS = 600


class UncheckedCalls:
    def __init__(self, plugin: HostedPlugin) -> None:
        self._plugin = plugin
        self._checked_since = math.inf
        self._is_outage = False

    def note_unchecked(self) -> None:
        self._checked_since = math.inf
        if not self._is_outage:
            self._is_outage = True
            logger.warning("%s: %s", self._plugin.name, _TEXT)
            self._plugin.notices[NOTICE_KEY] = _TEXT

    def note_answer(self, call: Call, passed: bool) -> None:
        """Node also passes a call when the handler failed, but reports that first."""
        error = self._plugin.last_error or {}
        if passed and error.get("where") == call.frame["hook"] and error["at"] >= call.frame["at"]:
            self.note_unchecked()
            return
        self._checked_since = min(self._checked_since, time.monotonic())
        if time.monotonic() - self._checked_since > _RECOVERY_SECONDS:
            self._is_outage = False
            self._plugin.notices[NOTICE_KEY] = None
