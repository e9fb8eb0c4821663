"""Gets the last events into the pipe when Hermes exits. Node outlives it to write them."""

import logging
import time

from .watchdog import Watchdog
from .writer import Writer

_WAIT_SECONDS = 2


class ExitFlusher(logging.Handler):
    """Hermes' short runs skip atexit, but every orderly exit flushes the logging handlers."""

    def __init__(self, writer: Writer, watchdog: Watchdog) -> None:
        super().__init__()
        self._writer = writer
        self._watchdog = watchdog

    def flush(self) -> None:
        deadline = time.monotonic() + _WAIT_SECONDS
        self._writer.nudge()
        while self._writer.can_write_more() and time.monotonic() < deadline:
            time.sleep(0.002)
        self._watchdog.record_status()
