"""Probes a gateway once it is up, and has an owner told of what this Hermes no longer allows."""

import time
from collections.abc import Callable

from . import internals
from .internals import FeatureOff
from .node_session import Session
from .threads import start_thread
from .writer import Writer

_START_SECONDS = 300


def when_gateway_is_up(act: Callable[[], None]) -> None:
    """Plugins load before there is a gateway, and a broken bridge may never see an event."""

    def wait() -> None:
        for _ in range(_START_SECONDS):
            time.sleep(1)
            # A gateway can run with no platform, for its schedules alone.
            if internals.features_off() is not None or internals.gateway_loop(internals.gateway()):
                act()
                return

    start_thread("probe", wait)


class FeatureCheck:
    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._told: tuple[Session, list[FeatureOff]] | None = None

    def tell(self, session: Session | None, plugins: list[str]) -> None:
        """Node sends the message, and withdraws it once nothing is off."""
        off = internals.features_off()
        if off is None or not plugins:
            return
        if session is None:
            if off:
                self._writer.post({"t": "start", "plugin": plugins[0]})
        elif self._told != (session, off):
            self._told = (session, off)
            self._writer.post({"t": "features_off", "off": off}, session)
