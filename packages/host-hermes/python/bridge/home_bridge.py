"""The way to Node that all plugins of one home share."""

import itertools
import sys
import threading
import types
from collections import deque
from pathlib import Path
from typing import cast

from .declaration import Json
from .exit_flush import ExitFlusher
from .feature_check import when_gateway_is_up
from .hosted_plugin import HostedPlugin
from .node_session import Session
from .queue_items import Call
from .status import StatusFile
from .supervisor import Supervisor
from .threads import repeat_in_thread
from .tool_results import ToolResults
from .watchdog import Watchdog
from .writer import Writer

# Node can still acknowledge earlier events as it begins a call in which it hangs.
_QUICK_ACK_SECONDS = 0.1


class HomeBridge:
    """Each plugin ships its own copy of this code, and the first to load makes the bridge.

    So the public names here and in Writer, HostedPlugin and the queue's items change only with
    the protocol version.
    """

    def __init__(self, home: Path) -> None:
        self.claims: deque[tuple[str, object]] = deque(maxlen=16)
        # The ids of the model calls that a plugin answered in a provider's place.
        self.stand_ins: deque[object] = deque(maxlen=256)
        self._supervisor = Supervisor(self.post, self.call)
        self.tool_results = ToolResults(lambda: self._supervisor.plugins.values())
        self.writer = Writer(self._supervisor, self._start_threads)
        self._watchdog = Watchdog(self._supervisor, self.writer, StatusFile(home))
        self._call_ids = itertools.count(1)
        self._starting = threading.Lock()
        self._exit_flusher: ExitFlusher | None = None

    def join(self, plugin: HostedPlugin) -> None:
        if not self._supervisor.plugins:
            when_gateway_is_up(self.writer.wake)
        self._supervisor.join(plugin)
        if plugin.has_unfinished_work():
            self.writer.wake()

    def leave(self, plugin: HostedPlugin) -> None:
        self._supervisor.leave(plugin)
        self.writer.nudge()

    def call(self, call: Call) -> None:
        """Queues a call behind the earlier events, or fails it at once if Node cannot answer."""
        call.id = next(self._call_ids)
        if refusal := call.plugin.set_aside or self._supervisor.refusal(call):
            call.finish(failure=refusal)
        else:
            self.writer.send(call)

    def post(self, frame: Json, session: Session | None = None, urgent: bool = True) -> None:
        self.writer.post(frame, session, urgent)

    def note_timeout(self, call: Call) -> None:
        """If Node was silent throughout, no decision that is as hurried waits until it answers."""
        session = self._supervisor.session
        if session and session.process.heard_at < call.frame["monotonic"] + _QUICK_ACK_SECONDS:
            session.stalled_seconds = call.deadline_seconds
            self.post({"t": "ping"}, session)

    def _start_threads(self) -> None:
        with self._starting:
            if self._exit_flusher is None:
                self._exit_flusher = ExitFlusher(self.writer, self._watchdog)
                repeat_in_thread("writer", self.writer.write_when_needed)
                repeat_in_thread("watchdog", self._watchdog.watch)


def bridge_for(home: Path, protocol: int) -> HomeBridge:
    """Finds the bridge through sys.modules, the one place that every copy of this code can see."""
    name = f"_node_bridge_protocol_{protocol}"
    shared = vars(sys.modules.setdefault(name, types.ModuleType(name))).setdefault("homes", {})
    return cast(HomeBridge, shared.setdefault(str(home.resolve()), HomeBridge(home)))
