"""Once a second: ends a hung Node, starts what waits for no event, and records the health."""

import time

from . import internals
from .access_record import AccessRecord
from .feature_check import FeatureCheck
from .node_session import Session
from .outage_notice import OutageNotice
from .owner_notices import OwnerNotices
from .status import StatusFile
from .supervisor import SILENCE_SECONDS, Supervisor
from .writer import Writer


class Watchdog:
    def __init__(self, supervisor: Supervisor, writer: Writer, status: StatusFile) -> None:
        self._supervisor = supervisor
        self._writer = writer
        self._status = status
        self._features = FeatureCheck(writer)
        self._notices = OwnerNotices(writer)
        self._access = AccessRecord()
        self._outage = OutageNotice()

    def watch(self) -> None:
        time.sleep(1)
        self._supervisor.refresh()
        if self._supervisor.is_outdated():
            self._writer.nudge()
        session = self._supervisor.session
        if session:
            self._end_if_hung(session)
        is_gateway = internals.gateway_loop(internals.gateway()) is not None
        plugins = list(self._supervisor.plugins.values())
        if session:
            self._outage.note_running(session.process.started_at)
        elif is_gateway and self._supervisor.trouble:
            self._outage.note_down(plugins)
        if is_gateway and not self._supervisor.is_backing_off():
            self._start_unprompted_work(session)
            self._features.tell(session, list(self._supervisor.plugins))
            self._notices.tell(session, plugins, self._supervisor.config_version)
            if plugins:
                self._access.refresh(plugins[0], self._supervisor.config_version)
        self._writer.limit_queued_bytes()
        self.record_status()

    def record_status(self) -> None:
        plugins = self._supervisor.plugins.values()
        self._status.update(self._supervisor.health(), plugins, self._access.platforms)

    def _end_if_hung(self, session: Session) -> None:
        silent = session.silent_seconds()
        # A plugin can also spin in a timer, while Node owes nothing.
        if silent is None and (session.calls or session.process.running_plugin()):
            self._writer.post({"t": "ping"}, session)
        elif silent and silent > SILENCE_SECONDS:
            session.process.kill(f"Node stopped answering for {SILENCE_SECONDS} s")

    def _start_unprompted_work(self, session: Session | None) -> None:
        for name, plugin in self._supervisor.plugins.items():
            if plugin.set_aside or (session and name in session.resumed):
                continue
            if plugin.starts_with_gateway() or plugin.has_unfinished_work():
                self._writer.post({"t": "start", "plugin": name})
                if session:
                    session.resumed.add(name)
