"""The bridge's background threads, and the log in which they report."""

import logging
import threading
import time
from collections.abc import Callable

logger = logging.getLogger("hermes_plugins.node_bridge")


def start_thread(name: str, target: Callable[[], object]) -> threading.Thread:
    thread = threading.Thread(target=target, name=f"node-bridge-{name}", daemon=True)
    thread.start()
    return thread


def repeat_in_thread(name: str, step: Callable[[], None]) -> None:
    def repeat() -> None:
        while True:
            try:
                step()
            except Exception:
                logger.exception("The Node bridge failed, and carries on")
                time.sleep(1)

    start_thread(name, repeat)
