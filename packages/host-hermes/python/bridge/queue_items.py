"""What waits to be sent to Node: events, calls and control frames."""

import contextlib
import math
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from contextvars import Context
from dataclasses import dataclass, field
from typing import Any

from .declaration import Json
from .hosted_plugin import HostedPlugin

# Plugin, hook, wall time, monotonic time, picked fields, context, and what is known of the origin:
# all of it, or the payload's session id and platform. A tuple is the cheapest thing to make.
Event = tuple[HostedPlugin, str, float, float, Json, Context, Json | tuple[object, object]]


@dataclass
class Call:
    """A decision, a command or a worker: something that Node answers."""

    plugin: HostedPlugin
    frame: Json
    context: Context
    on_ready: Callable[[], object] | None = None
    # Only a decision has one.
    deadline_seconds: float = math.inf
    # The home's bridge numbers calls, because each plugin has its own copy of this module.
    id: int = 0
    was_sent: bool = False
    future: Future[object] = field(default_factory=Future)

    def finish(self, value: object = None, failure: str | None = None) -> None:
        # The caller may have stopped waiting.
        with contextlib.suppress(InvalidStateError):
            if failure is None:
                self.future.set_result(value)
            else:
                self.future.set_exception(RuntimeError(failure))


# A frame, and the session it is meant for, if not simply the current one.
Posted = list[Any]
Item = Event | Call | Posted
