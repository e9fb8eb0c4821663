"""The queue and the Node process that all plugins of one home share."""

import itertools
import logging
import sys
import threading
import time
import types
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import cast

from . import hermes
from .backlog import MOST_WAITING_EVENTS, Losses, is_too_heavy
from .declaration import Json
from .member import Member
from .node_process import start_thread
from .session import Call, Event, Item, Session, logger
from .status import StatusFile

_BATCH_EVENTS = 500
_FEW_ITEMS = 32
_DRAIN_SECONDS = 0.05
# The writer polls for this long after an event, which is cheaper for Hermes than waking it.
_LINGER_SECONDS = 30
_CHECK_SECONDS = 1
_SILENCE_SECONDS = 10
_STEADY_SECONDS = 60
_LONGEST_BACK_OFF_SECONDS = 30
_EXIT_WAIT_SECONDS = 2


class _ExitFlusher(logging.Handler):
    """Hermes' short runs skip atexit, but every orderly exit flushes the logging handlers."""

    def __init__(self, flush: Callable[[], None]) -> None:
        super().__init__()
        self._flush = flush

    def flush(self) -> None:
        self._flush()


class Hub:
    """Each plugin ships its own copy of this code, and the first to load makes the hub.

    So the public names here, and Member, Call and Event, change only with the protocol version.
    """

    def __init__(self, home: Path) -> None:
        self.queue: deque[Item] = deque()
        # How long the queue may get. It is 0 while the queue holds too many bytes.
        self.room = MOST_WAITING_EVENTS
        self.asleep = True
        self.claims: deque[tuple[str, object]] = deque(maxlen=16)
        self._members: dict[str, Member] = {}
        self._served = self._members
        self._losses: dict[str, Losses] = {}
        self._weighed: object = None
        self._call_ids = itertools.count(1)
        self._lock = threading.RLock()
        self._wake = threading.Event()
        self._writing = threading.Lock()
        self._session: Session | None = None
        self._trouble: str | None = None
        self._last_failure: Json | None = None
        self._failures = 0
        self._starts = 0
        self._retry_at = 0.0
        self._code_checked_at = 0.0
        self._status = StatusFile(home)
        self._exit_flusher: _ExitFlusher | None = None

    def join(self, member: Member) -> None:
        with self._lock:
            member.losses = self._losses.setdefault(member.name, member.losses)
            self._members = self._members | {member.name: member}
        if member.has_unfinished_work():
            self.wake()

    def leave(self, member: Member) -> None:
        with self._lock:
            self._members = {
                name: each for name, each in self._members.items() if each is not member
            }
        self._wake.set()

    def wake(self) -> None:
        self.asleep = False
        if self._exit_flusher is None:
            with self._lock:
                if self._exit_flusher is None:
                    self._exit_flusher = _ExitFlusher(self._flush_at_exit)
                    start_thread("writer", lambda: self._repeat(self._write_when_needed))
                    start_thread("keeper", lambda: self._repeat(self._keep_watch))
        self._wake.set()

    def call(self, call: Call) -> None:
        """Queues a call behind the earlier events, or fails it at once if Node cannot answer."""
        call.id = next(self._call_ids)
        session = self._session
        waiting_to_retry = self._trouble if time.monotonic() < self._retry_at else None
        # A command can afford to wait: Node may only be starting, and a hung one is ended soon.
        is_stalled = session and session.stalled and call.frame["method"] == "decide"
        stalled = "Node is not answering" if is_stalled else None
        if refusal := call.member.set_aside or waiting_to_retry or stalled:
            call.finish(failure=refusal)
            return
        self.queue.append(call)
        if not self._write_at_once(call):
            self.wake()

    def post(self, frame: Json, session: Session | None = None, urgent: bool = True) -> None:
        """A frame that is not urgent goes with the next batch, which saves a thread switch."""
        self.queue.append([frame, session])
        if urgent or self.asleep:
            self.wake()

    def note_timeout(self) -> None:
        """Until Node answers a ping, no further decision waits for it."""
        if session := self._session:
            session.stalled = True
            self.post({"t": "ping"}, session)

    def _repeat(self, step: Callable[[], None]) -> None:
        while True:
            try:
                step()
            except Exception:
                logger.exception("The Node bridge failed, and carries on")
                time.sleep(_CHECK_SECONDS)

    def _write_when_needed(self) -> None:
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

    def _write_at_once(self, call: Call) -> bool:
        """Sends a call from its caller's thread, ahead of other plugins' events.

        It never waits for the pipe. False leaves the rest to the writer.
        """
        is_quiet = not self.asleep and len(self.queue) <= _BATCH_EVENTS
        if not is_quiet or not self._writing.acquire(blocking=False):
            return False
        try:
            session = self._session
            if session is None or self._served is not self._members:
                return False
            own: list[Item] = []
            others: list[Item] = []
            for item in self.queue.copy():
                is_others = isinstance(item, tuple) and item[0] is not call.member
                (others if is_others else own).append(item)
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
        if self._session:
            self._session.flush()
        self._retire_if_outdated()
        while count := min(len(self.queue), _BATCH_EVENTS):
            # After the count, so that the session knows every plugin in this batch.
            self._retire_if_outdated()
            session = self._session or self._start()
            if session is None:
                return
            session.add(self._take(count), may_block=True)
            session.flush()
            self._end_if_gone(session)
        self.room = MOST_WAITING_EVENTS

    def _take(self, most: int) -> list[Item]:
        return [self.queue.popleft() for _ in range(min(len(self.queue), most))]

    def _end_if_gone(self, session: Session) -> None:
        """Node can die while a batch is being added."""
        if session is not self._session:
            session.end(self._trouble or "Node stopped")

    def _start(self) -> Session | None:
        # Leftover acknowledgements and pings are no reason to start a process.
        while (
            self.queue
            and isinstance(head := self.queue[0], list)
            and cast(Json, head[0])["t"] != "start"
        ):
            self.queue.popleft()
        if not self.queue:
            return None
        if time.monotonic() >= self._retry_at:
            served = self._members
            # A plugin that is being reloaded or was unloaded still gets its last events.
            known = {event[0].name: event[0] for event in self._queued_events()} | served
            if not known:
                self._keep_only_events("the plugin was unloaded")
                return None
            try:
                members = {name: each for name, each in known.items() if not each.set_aside}
                session = Session(members or known, self.post, self._on_exit)
            except Exception as error:
                self._note_failure(f"Node did not start: {error}")
            else:
                self._session, self._trouble, self._served = session, None, served
                self._starts += 1
                session.begin()
                return session
        self._keep_only_events(self._trouble or "Node is restarting")
        return None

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

    def _retire_if_outdated(self) -> None:
        session = self._session
        if session is None:
            return
        is_done_with_leavers = not self.queue and session.members.keys() - self._members.keys()
        if self._served is self._members and not (
            is_done_with_leavers or self._code_changed(session)
        ):
            return
        with self._lock:
            self._session = None
        session.process.close_input()
        if not session.process.has_exited(_EXIT_WAIT_SECONDS):
            timer = threading.Timer(_SILENCE_SECONDS, session.process.kill, ["Node was replaced"])
            timer.daemon = True
            timer.start()

    def _code_changed(self, session: Session) -> bool:
        if time.monotonic() - self._code_checked_at < _CHECK_SECONDS:
            return False
        self._code_checked_at = time.monotonic()
        current = {name: member.fingerprint() for name, member in session.members.items()}
        # Files that are missing are being replaced: wait for the new ones.
        changed = [
            name for name, now in current.items() if now and now != session.fingerprints[name]
        ]
        for name in changed:
            session.members[name].forgive()
        return bool(changed)

    def _on_exit(self, session: Session, cause: str, culprit: str) -> None:
        with self._lock:
            expected = session is not self._session
            if not expected:
                if time.monotonic() - session.process.started_at > _STEADY_SECONDS:
                    self._failures = 0
                if member := session.members.get(culprit):
                    member.strike(cause)
                    cause = f"{cause}, in {culprit}"
                self._note_failure(cause)
                self._session = None
        session.end("Node was restarted to load changed plugins; try again" if expected else cause)

    def _note_failure(self, cause: str) -> None:
        logger.log(logging.DEBUG if cause == self._trouble else logging.ERROR, "%s", cause)
        back_off = (
            min(2.0 ** min(self._failures - 1, 10), _LONGEST_BACK_OFF_SECONDS)
            if self._failures
            else 0
        )
        self._failures += 1
        self._retry_at = time.monotonic() + back_off
        self._trouble = cause
        self._last_failure = {"at": time.time(), "message": cause}

    def _keep_watch(self) -> None:
        time.sleep(_CHECK_SECONDS)
        session = self._session
        if session:
            silent = session.silent_seconds()
            # A plugin can also spin in a timer, while Node owes nothing.
            if silent is None and (session.calls or session.process.running_plugin()):
                self.post({"t": "ping"}, session)
            elif silent and silent > _SILENCE_SECONDS:
                session.process.kill(f"Node stopped answering for {_SILENCE_SECONDS} s")
        if hermes.gateway_loop(hermes.gateway()) and time.monotonic() >= self._retry_at:
            self._resume_unfinished_work(session)
        self._limit_queued_bytes()
        self._record_status()

    def _limit_queued_bytes(self) -> None:
        """Weighing here, once a second, keeps that cost off Hermes' threads."""
        events = self._queued_events()
        ends = events and (events[0][3], events[-1][3])
        if ends != self._weighed:
            self._weighed = ends
            self.room = 0 if is_too_heavy(event[4] for event in events) else MOST_WAITING_EVENTS

    def _resume_unfinished_work(self, session: Session | None) -> None:
        for name, member in self._members.items():
            if member.set_aside or (session and name in session.resumed):
                continue
            if member.has_unfinished_work():
                self.post({"t": "start", "plugin": name})
                if session:
                    session.resumed.add(name)

    def _record_status(self) -> None:
        session = self._session
        node = {
            "pid": session and session.process.pid,
            "starts": self._starts,
            "trouble": "Node is not answering" if session and session.stalled else self._trouble,
            "last_failure": self._last_failure,
        }
        self._status.update(node, self._members.values())

    def _flush_at_exit(self) -> None:
        """Events in the pipe are safe: Node outlives Hermes long enough to write them."""
        deadline = time.monotonic() + _EXIT_WAIT_SECONDS
        self._wake.set()
        while self._can_write_more() and time.monotonic() < deadline:
            time.sleep(0.002)
        self._record_status()

    def _can_write_more(self) -> bool:
        if not self._writing.acquire(blocking=False):
            return True
        try:
            session = self._session
            is_backing_off = time.monotonic() < self._retry_at
            return bool(self.queue and not is_backing_off) or bool(session and session.unsent)
        finally:
            self._writing.release()


def hub_for(home: Path, protocol: int) -> Hub:
    """Finds the hub through sys.modules, the one place that every copy of this code can see."""
    name = f"_node_bridge_protocol_{protocol}"
    shared = vars(sys.modules.setdefault(name, types.ModuleType(name))).setdefault("hubs", {})
    return cast(Hub, shared.setdefault(str(home.resolve()), Hub(home)))
