"""Bounds on the events that wait, in Hermes and in Node."""

import contextlib
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .queue_items import Event

MOST_WAITING_EVENTS = 20_000
MOST_WAITING_BYTES = 32 * 1024 * 1024
_DEEPEST = 8


@dataclass
class Losses:
    """One plugin's lost events. The bridge keeps them, so that a reload does not reset them."""

    dropped: int = 0
    unconfirmed: int = 0


def is_too_heavy(payloads: Iterable[object]) -> bool:
    """Whether their text is over the limit. Level by level, and each container once."""
    size, level, seen = 0, list(payloads), set()
    for _ in range(_DEEPEST):
        below: list[object] = []
        for value in level:
            if isinstance(value, str | bytes):
                size += len(value)
            elif isinstance(value, dict | list | tuple) and id(value) not in seen:
                seen.add(id(value))
                below.extend(value.values() if isinstance(value, dict) else value)
        if size > MOST_WAITING_BYTES:
            return True
        level = below
    return False


class InFlight:
    """One plugin's events that Node was sent and has not finished with.

    The writer thread alone adds and the reader alone confirms, so each has its own totals.
    """

    def __init__(self, losses: Losses) -> None:
        self._losses = losses
        self._events = self._bytes = 0
        self._confirmed = (0, 0)
        self._frames: deque[tuple[int, int]] = deque()
        self._kept: deque[Event] = deque()

    def admit(self, event: "Event", size: int) -> bool:
        """A plugin that falls behind loses its own events, and holds up no other."""
        events, confirmed_bytes = self._confirmed
        if (
            self._events - events >= MOST_WAITING_EVENTS
            or self._bytes - confirmed_bytes >= MOST_WAITING_BYTES
        ):
            return False
        self._events += 1
        self._bytes += size
        self._kept.append(event)
        return True

    def end_frame(self) -> None:
        self._frames.append((self._events, self._bytes))

    def confirm_frame(self) -> None:
        with contextlib.suppress(IndexError):
            before, self._confirmed = self._confirmed, self._frames.popleft()
            for _ in range(self._confirmed[0] - before[0]):
                self._kept.popleft()

    def close(self, handed: int | None) -> list["Event"]:
        """Returns the events after the first `handed`, if that is known. The rest may be lost."""
        kept = list(self._kept)
        unsure = len(kept) if handed is None else max(handed - self._confirmed[0], 0)
        self._losses.unconfirmed += len(kept[:unsure])
        self._confirmed = (self._events, self._bytes)
        self._frames.clear()
        self._kept.clear()
        return kept[unsure:]
