"""Keeps one test's stop from cancelling a later test's tool: see tests/README.md."""

import sys
import threading


def install() -> None:
    bootstrap = threading.Thread._bootstrap_inner

    def start_unflagged(thread: threading.Thread) -> None:
        set_interrupt = getattr(sys.modules.get("tools.interrupt"), "set_interrupt", None)
        if set_interrupt and not thread.name.startswith("node-bridge-"):
            set_interrupt(False, threading.get_ident())
        bootstrap(thread)

    threading.Thread._bootstrap_inner = start_unflagged
