"""Starts Node for a home's plugins, replaces it when they change, and backs off when it fails."""

import contextlib
import logging
import threading
import time
from collections import deque
from collections.abc import Callable

from . import configuration
from .backlog import Losses
from .declaration import Json
from .hosted_plugin import HostedPlugin
from .node_session import Session
from .queue_items import Call, Event
from .threads import logger

SILENCE_SECONDS = 10
_CHECK_SECONDS = 0.25
_STEADY_SECONDS = 60
_LONGEST_BACK_OFF_SECONDS = 30
_EXIT_WAIT_SECONDS = 2
_REPLACED = "Node was restarted to take up changed plugins or settings; try again"


class Supervisor:
    def __init__(
        self, post: Callable[[Json, Session], None], ask_again: Callable[[Call], None]
    ) -> None:
        # Replaced, never changed, so that any thread may read it.
        self.plugins: dict[str, HostedPlugin] = {}
        self.session: Session | None = None
        self.trouble: str | None = None
        self._post = post
        self._ask_again = ask_again
        self._served = self.plugins
        self._losses: dict[str, Losses] = {}
        self._fallen: deque[Session] = deque()
        self._lock = threading.Lock()
        self._last_failure: Json | None = None
        self._failures = 0
        self._starts = 0
        self._retry_at = 0.0
        self._checked_at = 0.0
        self._refreshing = threading.Lock()
        self.config_version: object = None

    def join(self, plugin: HostedPlugin) -> None:
        with self._lock:
            plugin.losses = self._losses.setdefault(plugin.name, plugin.losses)
            self.plugins = self.plugins | {plugin.name: plugin}

    def leave(self, plugin: HostedPlugin) -> None:
        with self._lock:
            self.plugins = {name: each for name, each in self.plugins.items() if each is not plugin}

    def is_backing_off(self) -> bool:
        return time.monotonic() < self._retry_at

    def serves_all_plugins(self) -> bool:
        return self._served is self.plugins

    def refusal(self, call: Call) -> str | None:
        """Why the call should not wait for Node, if it should not."""
        if self.is_backing_off():
            return self.trouble
        session = self.session
        # A command can afford to wait: Node may only be starting, and a hung one is ended soon.
        is_hopeless = session and call.deadline_seconds <= session.stalled_seconds
        return "Node is not answering" if is_hopeless else None

    def take_back_events(self) -> list[Event]:
        """Only the writer may call this, because it may have added to a session that was dead."""
        events: list[Event] = []
        while self._fallen:
            events += self._fallen.popleft().take_back_events()
        return events

    def health(self) -> Json:
        session = self.session
        return {
            "pid": session and session.process.pid,
            "starts": self._starts,
            "trouble": "Node is not answering"
            if session and session.stalled_seconds
            else self.trouble,
            "last_failure": self._last_failure,
        }

    def start(self, with_events: dict[str, HostedPlugin]) -> Session | str:
        """The new session, or why there is none. An unloaded plugin still gets its last events."""
        if self.is_backing_off():
            return self.trouble or "Node is restarting"
        self.refresh()
        served = self.plugins
        known = with_events | served
        if not known:
            return "the plugin was unloaded"
        try:
            session = Session(known, self._post, self._ask_again, self._on_exit)
        except Exception as error:
            return self._note_failure(f"Node did not start: {error}")
        self.session, self.trouble, self._served = session, None, served
        self._starts += 1
        session.begin()
        return session

    def retire_if_outdated(self, is_queue_empty: bool) -> None:
        """Only the writer may call this."""
        session = self.session
        if session is None:
            return
        is_done_with_leavers = is_queue_empty and session.plugins.keys() - self.plugins.keys()
        self.refresh()
        if self.serves_all_plugins() and not (is_done_with_leavers or self.is_outdated()):
            return
        with self._lock:
            self.session = None
        session.process.close_input()
        if not session.process.has_exited(_EXIT_WAIT_SECONDS):
            timer = threading.Timer(SILENCE_SECONDS, session.process.kill, ["Node was replaced"])
            timer.daemon = True
            timer.start()

    def refresh(self) -> None:
        """Looks for changed files, but not while a decision or command would be cut short."""
        with self._refreshing:
            plugins, session = list(self.plugins.values()), self.session
            calls = list(session.calls.values()) if session else []
            is_answering = any(call.frame["method"] != "work" for call in calls)
            if is_answering or not plugins or time.monotonic() - self._checked_at < _CHECK_SECONDS:
                return
            self._checked_at = time.monotonic()
            files = (plugins[0].home / name for name in ("config.yaml", ".env"))
            before, self.config_version = self.config_version, list(map(configuration.stamp, files))
            for plugin in plugins:
                # A declaration that is half written changes again.
                with contextlib.suppress(OSError, ValueError):
                    plugin.refresh(before != self.config_version)

    def is_outdated(self) -> bool:
        session = self.session
        return session is not None and any(
            plugin.revision != session.revisions[name] for name, plugin in session.plugins.items()
        )

    def _on_exit(self, session: Session, cause: str, culprit: str) -> None:
        with self._lock:
            expected = session is not self.session
            if not expected:
                if time.monotonic() - session.process.started_at > _STEADY_SECONDS:
                    self._failures = 0
                if plugin := session.plugins.get(culprit):
                    plugin.strike(cause)
                    session.culprit = culprit
                    cause = f"{cause}, in {culprit}"
                    # Its strikes end the restarts, so the others need not wait out a back-off.
                    self._failures = 0
                self._note_failure(cause)
            self._fallen.append(session)
            if not expected:
                self.session = None
        session.fail_calls(_REPLACED if expected else cause)
        # This wakes the writer.
        self._post({"t": "ping"}, session)

    def _note_failure(self, cause: str) -> str:
        logger.log(logging.DEBUG if cause == self.trouble else logging.ERROR, "%s", cause)
        back_off = 2.0 ** min(self._failures - 1, 10) if self._failures else 0
        self._failures += 1
        self._retry_at = time.monotonic() + min(back_off, _LONGEST_BACK_OFF_SECONDS)
        self.trouble = cause
        self._last_failure = {"at": time.time(), "message": cause}
        return cause
