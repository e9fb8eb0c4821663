"""The conversation with one Node process, from its hello to its exit."""

import contextlib
import itertools
import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from contextvars import Context
from typing import cast

from . import hermes, internals, origin, services
from .backlog import InFlight
from .declaration import Json
from .hosted_plugin import STOP_SIGNAL, HostedPlugin
from .node_process import LARGEST_FRAME_BYTES, NodeProcess
from .payload import to_json
from .queue_items import Call, Event, Item
from .threads import logger, start_thread

_LOG_LEVELS = {
    "debug": logging.DEBUG,
    "info": logging.INFO,
    "warn": logging.WARNING,
    "error": logging.ERROR,
}
_KEPT_CONTEXTS = 256
_FULL_FRAME_BYTES = 1024 * 1024
# Each takes one of Hermes' threads.
_MOST_REQUESTS = 64
_scopes = itertools.count(1)


class _TooLargeError(Exception):
    pass


def _line(frame: Json) -> str:
    line = to_json(frame)
    if len(line) > LARGEST_FRAME_BYTES:
        raise _TooLargeError
    return line


def _why_unsendable(error: Exception) -> str:
    """Never the error's own message, which can quote the payload."""
    if isinstance(error, _TooLargeError):
        return "it is over 16 MB"
    return f"it cannot be written as JSON ({type(error).__name__})"


class Session:
    def __init__(
        self,
        plugins: dict[str, HostedPlugin],
        post: Callable[[Json, "Session"], None],
        ask_again: Callable[[Call], None],
        on_exit: Callable[["Session", str, str], None],
    ) -> None:
        self.plugins = plugins
        self.resumed: set[str] = set()
        self.calls: dict[int, Call] = {}
        # How long a decision waited in vain, if Node has not answered since.
        self.stalled_seconds = 0.0
        self.culprit = ""
        self._post = post
        self._ask_again = ask_again
        self._unacknowledged: deque[float] = deque()
        self._in_flight = {name: InFlight(plugin.losses) for name, plugin in plugins.items()}
        self._request_slots = {name: threading.Semaphore(_MOST_REQUESTS) for name in plugins}
        self._ending = threading.Lock()
        self._writing_since: float | None = None
        self._contexts: dict[int, Context] = {}
        present = [plugin for plugin in plugins.values() if plugin.runtime.exists()]
        if not present:
            raise OSError("the plugins' files are gone; restart Hermes")
        newest = max(present, key=lambda plugin: plugin.runtime_version)
        features = {
            "resident": internals.gateway(),
            "reactors": internals.knows_actors(),
            "patient_dispatch": hermes.awaits_dispatch_hooks(),
        }
        hello = {
            "t": "hello",
            "home": newest.home,
            "hooks": hermes.hooks(),
            "features": [name for name, has in features.items() if has],
            "plugins": [plugin.source() for plugin in plugins.values()],
        }
        # After `source`, which brings back the code of a restored home.
        self.revisions = {name: plugin.revision for name, plugin in plugins.items()}
        self.process = NodeProcess(newest.context.copy().run(hermes.find_node), newest.runtime)
        self.unsent = [to_json(hello)]
        self._on_exit = on_exit

    def begin(self) -> None:
        self.process.listen(
            self._receive, lambda cause, culprit: self._on_exit(self, cause, culprit)
        )

    def add(self, items: list[Item], may_block: bool) -> None:
        """Turns them into frames for `flush`. With `may_block`, large ones are written as well."""
        events: list[Event] = []
        for item in items:
            if isinstance(item, tuple):
                events.append(item)
                continue
            if events:
                self._add_events(events, may_block)
                events = []
            # Not by its class: a call can come from another copy of this module.
            if not isinstance(item, list):
                self._add_call(item)
            elif item[1] in (None, self):
                self._add_frame(cast(Json, item[0]))
        if events:
            self._add_events(events, may_block)

    def _add_events(self, events: list[Event], may_block: bool) -> None:
        lines: list[str] = []
        senders: set[InFlight] = set()
        size = 0
        for event in events:
            if size > _FULL_FRAME_BYTES:
                self._end_frame(lines, senders)
                if may_block:
                    self.flush()
                lines, senders, size = [], set(), 0
            plugin = event[0]
            line = self._encode(event)
            in_flight = self._in_flight.get(plugin.name)
            if line and in_flight and not plugin.set_aside and in_flight.admit(event, len(line)):
                lines.append(line)
                senders.add(in_flight)
                size += len(line)
            else:
                plugin.losses.dropped += 1
        self._end_frame(lines, senders)

    def _encode(self, event: Event) -> str | None:
        plugin, hook, at, monotonic, payload, context, known = event
        name = hook.removeprefix(STOP_SIGNAL)
        plugin.last_fired[name] = at
        if monotonic < plugin.reads_changed_at.get(hook, 0):
            # It lacks a field that the plugin's new version reads, so its row would be wrong.
            return None
        try:
            return _line(
                {
                    "plugin": plugin.name,
                    "hook": name,
                    "stopSignal": name != hook,
                    "at": at,
                    "monotonic": monotonic,
                    "payload": payload,
                    "origin": origin.of_context(context, known[0], known[1], monotonic)
                    if isinstance(known, tuple)
                    else known,
                    "scope": self._keep(plugin, context),
                }
            )
        except Exception as error:
            plugin.note_error(name, f"an event was dropped: {_why_unsendable(error)}")
            return None

    def _end_frame(self, lines: list[str], senders: set[InFlight]) -> None:
        for sender in senders:
            sender.end_frame()
        self._unacknowledged.append(time.monotonic())
        self.unsent.append(f'{{"t":"events","events":[{",".join(lines)}]}}')

    def _add_call(self, call: Call) -> None:
        # Before the check, so that a caller who gives up just now still tells Node.
        call.was_sent = True
        if call.future.done():
            return
        extra = {
            "t": "call",
            "id": call.id,
            "plugin": call.plugin.name,
            "scope": self._keep(call.plugin, call.context),
        }
        try:
            line = _line(call.frame | extra)
        except Exception as error:
            call.finish(failure=f"the event was not sent: {_why_unsendable(error)}")
            return
        self.calls[call.id] = call
        call.future.add_done_callback(lambda _: self.calls.pop(call.id, None))
        self.unsent.append(line)

    def _add_frame(self, frame: Json) -> None:
        if frame["t"] == "ping":
            self._end_frame([], set())
            return
        try:
            self.unsent.append(_line(frame))
        except Exception as error:
            # Only a service's answer can be large or odd.
            message = f"Hermes' answer was not sent: {_why_unsendable(error)}"
            refusal = {"code": "refused", "message": message}
            self.unsent.append(to_json({"t": "result", "id": frame["id"], "error": refusal}))

    def flush(self) -> None:
        lines, self.unsent = self.unsent, []
        if not lines:
            return
        self._writing_since = time.monotonic()
        try:
            self.process.write(lines)
        finally:
            self._writing_since = None

    def flush_at_once(self) -> bool:
        """False if the frames are left for `flush`, because writing them could block."""
        if not self.process.has_room_for(self.unsent):
            return False
        self.flush()
        return True

    def silent_seconds(self) -> float | None:
        """How long Node has owed an acknowledgement or left the pipe full, if it has."""
        owed_since = self._writing_since
        with contextlib.suppress(IndexError):
            owed_since = self._unacknowledged[0]
        if owed_since is None:
            return None
        return time.monotonic() - max(owed_since, self.process.heard_at)

    def take_back_events(self) -> list[Event]:
        """After its end: the events that one plugin's fault kept from the others.

        No event that was handed over is sent again, so no row is doubled. Those are counted.
        """
        events: list[Event] = []
        with self._ending:
            for index, (name, in_flight) in enumerate(self._in_flight.items()):
                is_innocent = self.culprit not in ("", name)
                events += in_flight.close(
                    self.process.handed_events(index) if is_innocent else None
                )
        return events

    def fail_calls(self, cause: str) -> None:
        """One that another plugin's fault kept from beginning is asked again instead."""
        with self._ending:
            calls, self.calls = self.calls, {}
        for call in list(calls.values()):
            name = call.plugin.name
            is_innocent = self.culprit not in ("", name) and name in self.plugins
            if is_innocent and call.id > self.process.begun_call(list(self.plugins).index(name)):
                call.was_sent = False
                self._ask_again(call)
            else:
                call.finish(failure=cause)

    def _keep(self, plugin: HostedPlugin, context: Context) -> int | None:
        """Context does not cross a pipe, so Node is given a number to quote in its requests."""
        if not plugin.manifest["needs"]:
            return None
        scope = next(_scopes)
        self._contexts[scope] = context
        if len(self._contexts) > _KEPT_CONTEXTS:
            del self._contexts[next(iter(self._contexts))]
        return scope

    def _receive(self, frame: Json) -> None:
        kind = frame["t"]
        if kind == "ack":
            self.stalled_seconds = 0
            self._unacknowledged.popleft()
        elif kind == "result" and (call := self.calls.get(frame["id"])):
            call.finish(frame.get("value"), frame.get("error", {}).get("message"))
        elif kind == "ready" and (call := self.calls.get(frame["id"])) and call.on_ready:
            call.on_ready()
        elif kind == "log":
            logger.log(_LOG_LEVELS[frame["level"]], "%s: %s", frame["plugin"], frame["message"])
        elif plugin := self.plugins.get(frame.get("plugin", "")):
            self._receive_about(plugin, frame)

    def _receive_about(self, plugin: HostedPlugin, frame: Json) -> None:
        if frame["t"] == "done":
            with self._ending:
                self._in_flight[plugin.name].confirm_frame()
        elif frame["t"] == "request":
            self._serve(plugin, frame)
        elif frame["t"] == "dropped":
            plugin.losses.dropped += 1
        elif frame["t"] == "problem":
            plugin.note_error(frame["where"], frame["message"])
            if frame.get("fatal") and self.revisions[plugin.name] == plugin.revision:
                plugin.set_aside = frame["message"].removeprefix(f"{plugin.name}: ")
                logger.error("%s did not load: %s", plugin.name, plugin.set_aside)

    def _serve(self, plugin: HostedPlugin, request: Json) -> None:
        context = self._contexts.get(request.get("scope") or 0, plugin.context).copy()
        slots = self._request_slots[plugin.name]
        message = f"{_MOST_REQUESTS} requests are running already; wait for some to end"
        busy = {
            "t": "result",
            "id": request["id"],
            "error": {"code": "unavailable", "message": message},
        }

        def serve() -> None:
            result = context.run(services.serve, plugin, request)
            slots.release()
            self._post(result, self)

        if slots.acquire(blocking=False):
            start_thread("service", serve)
        else:
            self._post(busy, self)
