"""The queue of what waits for Node, and the loop that writes it to the pipe in batches."""

import threading
import time
from collections import deque
from collections.abc import Callable

from .backlog import MOST_WAITING_EVENTS, is_too_heavy
from .declaration import Json
from .node_session import Session
from .queue_items import Call, Event, Item
from .supervisor import Supervisor

_BATCH_EVENTS = 500
_FEW_ITEMS = 32
_DRAIN_SECONDS = 0.05
# The writer polls for this long after an event, which is cheaper for Hermes than waking it.
_LINGER_SECONDS = 30


class Writer:
    def __init__(self, supervisor: Supervisor, start_threads: Callable[[], None]) -> None:
        self.queue: deque[Item] = deque()
        # How long the queue may get. It is 0 while the queue holds too many bytes.
        self.room = MOST_WAITING_EVENTS
        self.asleep = True
        self._supervisor = supervisor
        self._start_threads = start_threads
        self._weighed: object = None
        self._wake = threading.Event()
        self._writing = threading.Lock()

    def wake(self) -> None:
        self.asleep = False
        self._start_threads()
        self.nudge()

    def nudge(self) -> None:
        """Wakes the writer only if it was started."""
        self._wake.set()

    def send(self, call: Call) -> None:
        self.queue.append(call)
        if not self._write_at_once(call):
            self.wake()

    def post(self, frame: Json, session: Session | None = None, urgent: bool = True) -> None:
        """A frame that is not urgent goes with the next batch, which saves a thread switch."""
        self.queue.append([frame, session])
        if urgent or self.asleep:
            self.wake()

    def write_when_needed(self) -> None:
        quiet_since = time.monotonic()
        while time.monotonic() - quiet_since < _LINGER_SECONDS:
            self.asleep = False
            self._wake.clear()
            if self.queue:
                quiet_since = time.monotonic()
            with self._writing:
                self._drain()
            self._wake.wait(_DRAIN_SECONDS)
        self.asleep = True
        if not self.queue:
            self._wake.wait()

    def can_write_more(self) -> bool:
        if not self._writing.acquire(blocking=False):
            return True
        try:
            session = self._supervisor.session
            is_due = self.queue and not self._supervisor.is_backing_off()
            return bool(is_due or (session and session.unsent))
        finally:
            self._writing.release()

    def limit_queued_bytes(self) -> None:
        """The watchdog weighs the queue, which keeps that cost off Hermes' threads."""
        events = self._queued_events()
        ends = events and (events[0][3], events[-1][3])
        if ends != self._weighed:
            self._weighed = ends
            self.room = 0 if is_too_heavy(event[4] for event in events) else MOST_WAITING_EVENTS

    def _write_at_once(self, call: Call) -> bool:
        """Sends a call from its caller's thread, ahead of other plugins' events.

        It never waits for the pipe. False leaves the rest to the writer.
        """
        is_quiet = not self.asleep and len(self.queue) <= _BATCH_EVENTS
        if not is_quiet or not self._writing.acquire(blocking=False):
            return False
        try:
            session = self._supervisor.session
            if session is None or not self._supervisor.serves_all_plugins():
                return False
            own: list[Item] = []
            others: list[Item] = []
            # A plugin that reads the ledgers must find the rows of earlier events.
            may_overtake = "ledgers" not in call.plugin.manifest["needs"]
            for item in self.queue.copy():
                is_others = isinstance(item, tuple) and item[0] is not call.plugin
                (others if is_others and may_overtake else own).append(item)
            # Another call would leave its own plugin's events behind.
            is_alone = all(isinstance(item, tuple | list) or item is call for item in own)
            if not is_alone or len(own) > _FEW_ITEMS:
                return False
            self._take(len(own) + len(others))
            self.queue.extendleft(reversed(others))
            session.add(own, may_block=False)
            is_written = session.flush_at_once()
            self._end_if_gone(session)
            return is_written and not self.asleep
        finally:
            self._writing.release()

    def _drain(self) -> None:
        supervisor = self._supervisor
        if supervisor.session:
            supervisor.session.flush()
        self._take_back_events()
        supervisor.retire_if_outdated(is_queue_empty=not self.queue)
        while count := min(len(self.queue), _BATCH_EVENTS):
            # After the count, so that the session knows every plugin in this batch.
            supervisor.retire_if_outdated(is_queue_empty=False)
            session = supervisor.session or self._start()
            if session is None:
                return
            session.add(self._take(count), may_block=True)
            session.flush()
            self._end_if_gone(session)
        self.room = MOST_WAITING_EVENTS

    def _take_back_events(self) -> None:
        self.queue.extendleft(reversed(self._supervisor.take_back_events()))

    def _take(self, most: int) -> list[Item]:
        return [self.queue.popleft() for _ in range(min(len(self.queue), most))]

    def _end_if_gone(self, session: Session) -> None:
        """Node can die while a batch is being added."""
        if session is not self._supervisor.session:
            session.fail_calls(self._supervisor.trouble or "Node stopped")

    def _start(self) -> Session | None:
        self._take_back_events()
        # Leftover acknowledgements and pings are no reason to start a process.
        while self.queue and isinstance(head := self.queue[0], list) and head[0]["t"] != "start":
            self.queue.popleft()
        if not self.queue:
            return None
        started = self._supervisor.start({each[0].name: each[0] for each in self._queued_events()})
        if isinstance(started, str):
            self._keep_only_events(started)
            return None
        return started

    def _queued_events(self) -> list[Event]:
        return [item for item in self.queue.copy() if isinstance(item, tuple)]

    def _keep_only_events(self, cause: str) -> None:
        """Fails the queued calls and forgets the control frames, which no later Node could use."""
        if all(isinstance(item, tuple) for item in self.queue.copy()):
            return
        items = self._take(len(self.queue))
        self.queue.extendleft([item for item in reversed(items) if isinstance(item, tuple)])
        for item in items:
            if not isinstance(item, tuple | list):
                item.finish(failure=cause)
