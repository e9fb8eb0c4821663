"""The conversation with one Node process, from its hello to its exit."""

import contextlib
import itertools
import logging
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from contextvars import Context
from dataclasses import dataclass, field

from . import hermes, origin, services
from .declaration import Json
from .member import Member
from .node_process import LARGEST_FRAME_BYTES, NodeProcess, start_thread
from .payload import to_json

logger = logging.getLogger("hermes_plugins.node_bridge")

_LOG_LEVELS = {
    "debug": logging.DEBUG,
    "info": logging.INFO,
    "warn": logging.WARNING,
    "error": logging.ERROR,
}
_KEPT_CONTEXTS = 256
_scopes = itertools.count(1)

# Member, hook, wall time, monotonic time, picked fields, context, and what is known of the origin:
# all of it, or the payload's session id and platform. A tuple is the cheapest thing to make.
Event = tuple[Member, str, float, float, Json, Context, Json | tuple[object, object]]
STOP_SIGNAL = "stop-signal:"


@dataclass
class Call:
    """A decision, a command or a worker: something that Node answers."""

    member: Member
    frame: Json
    context: Context
    on_ready: Callable[[], object] | None = None
    # The hub numbers calls, because each plugin has its own copy of this module.
    id: int = 0
    future: Future[object] = field(default_factory=Future)

    def finish(self, value: object = None, failure: str | None = None) -> None:
        # The caller may have stopped waiting.
        with contextlib.suppress(InvalidStateError):
            if failure is None:
                self.future.set_result(value)
            else:
                self.future.set_exception(RuntimeError(failure))


class Session:
    def __init__(
        self,
        members: dict[str, Member],
        post: Callable[[Json, "Session"], None],
        on_exit: Callable[["Session", str, str], None],
    ) -> None:
        self.members = members
        self.fingerprints = {name: member.fingerprint() for name, member in members.items()}
        self.resumed: set[str] = set()
        self.calls: dict[int, Call] = {}
        # A decision timed out and Node has not answered since.
        self.stalled = False
        self._post = post
        self._unconfirmed: deque[tuple[float, list[Member]]] = deque()
        self._writing_since: float | None = None
        self._contexts: dict[int, Context] = {}
        present = [member for member in members.values() if member.runtime.exists()]
        if not present:
            raise OSError("the plugins' files are gone; restart Hermes")
        newest = max(present, key=lambda member: member.runtime_version)
        features = {
            "resident": hermes.gateway(),
            "patient_dispatch": hermes.awaits_dispatch_hooks(),
        }
        hello = {
            "t": "hello",
            "home": newest.home,
            "hooks": hermes.hooks(),
            "features": [name for name, has in features.items() if has],
            "plugins": [member.source() for member in members.values()],
        }
        self.process = NodeProcess(newest.context.copy().run(hermes.find_node), newest.runtime)
        self._unsent = [to_json(hello)]
        self._on_exit = on_exit

    def begin(self) -> None:
        self.process.listen(
            self._receive, lambda cause, culprit: self._on_exit(self, cause, culprit)
        )

    def add_events(self, events: list[Event]) -> None:
        """An empty list is a ping."""
        lines: list[str] = []
        senders: list[Member] = []
        for member, hook, at, monotonic, payload, context, known in events:
            member.last_fired[hook.removeprefix(STOP_SIGNAL)] = at
            line = to_json(
                {
                    "plugin": member.name,
                    "hook": hook.removeprefix(STOP_SIGNAL),
                    "stopSignal": hook.startswith(STOP_SIGNAL),
                    "at": at,
                    "monotonic": monotonic,
                    "payload": payload,
                    "origin": origin.of_context(context, *known)
                    if isinstance(known, tuple)
                    else known,
                    "scope": self._keep(member, context),
                }
            )
            if member.set_aside or len(line) > LARGEST_FRAME_BYTES:
                member.dropped += 1
            else:
                lines.append(line)
                senders.append(member)
        self._unconfirmed.append((time.monotonic(), senders))
        self._unsent.append(f'{{"t":"events","events":[{",".join(lines)}]}}')

    def add_call(self, call: Call) -> None:
        if call.future.done():
            return
        extra = {
            "t": "call",
            "id": call.id,
            "plugin": call.member.name,
            "scope": self._keep(call.member, call.context),
        }
        line = to_json(call.frame | extra)
        if len(line) > LARGEST_FRAME_BYTES:
            call.finish(failure="the event is over 16 MB")
            return
        self.calls[call.id] = call
        call.future.add_done_callback(lambda _: self.calls.pop(call.id, None))
        self._unsent.append(line)

    def add_frame(self, frame: Json) -> None:
        self._unsent.append(to_json(frame))

    def flush(self) -> None:
        lines, self._unsent = self._unsent, []
        self._writing_since = time.monotonic()
        self.process.write(lines)
        self._writing_since = None

    def silent_seconds(self) -> float | None:
        """How long Node has owed an acknowledgement or left the pipe full, if it has."""
        owed_since = self._writing_since
        with contextlib.suppress(IndexError):
            owed_since = self._unconfirmed[0][0]
        if owed_since is None:
            return None
        return time.monotonic() - max(owed_since, self.process.heard_at)

    def end(self, cause: str) -> None:
        """Counts the events that may have been lost, and fails the calls that were waiting."""
        while self._unconfirmed:
            for member in self._unconfirmed.popleft()[1]:
                member.unconfirmed += 1
        for call in list(self.calls.values()):
            call.finish(failure=cause)

    def _keep(self, member: Member, context: Context) -> int | None:
        """Context does not cross a pipe, so Node is given a number to quote in its requests."""
        if not member.manifest["needs"]:
            return None
        scope = next(_scopes)
        self._contexts[scope] = context
        if len(self._contexts) > _KEPT_CONTEXTS:
            del self._contexts[next(iter(self._contexts))]
        return scope

    def _receive(self, frame: Json) -> None:
        kind = frame["t"]
        if kind == "ack":
            self.stalled = False
            self._unconfirmed.popleft()
        elif kind == "result" and (call := self.calls.get(frame["id"])):
            call.finish(frame.get("value"), frame.get("error", {}).get("message"))
        elif kind == "ready" and (call := self.calls.get(frame["id"])) and call.on_ready:
            call.on_ready()
        elif kind == "log":
            logger.log(_LOG_LEVELS[frame["level"]], "%s: %s", frame["plugin"], frame["message"])
        elif member := self.members.get(frame.get("plugin", "")):
            self._receive_about(member, frame)

    def _receive_about(self, member: Member, frame: Json) -> None:
        if frame["t"] == "request":
            context = self._contexts.get(frame.get("scope") or 0, member.context).copy()
            start_thread(
                "service", lambda: self._post(context.run(services.serve, member, frame), self)
            )
        elif frame["t"] == "dropped":
            member.dropped += 1
        elif frame["t"] == "problem":
            member.note_error(frame["where"], frame["message"])
            if frame.get("fatal"):
                member.set_aside = frame["message"].removeprefix(f"{member.name}: ")
                logger.error("%s did not load: %s", member.name, member.set_aside)
