"""Keeps a Hermes under test on the mocks: any other connection or name look-up is refused.

HERMES_TEST_SCRATCH names the test's folder. Its `allowed-ports` lists the loopback ports that may
be dialled, and its `refused.log` gets a line per refusal. Without it, no port may be dialled.
"""

import errno
import os
import socket
import sys
from typing import Any

import fresh_threads

SCRATCH = os.environ.get("HERMES_TEST_SCRATCH", "")
LOOPBACK = ("127.0.0.1", "::1", "localhost")


def _is_loopback(name: object) -> bool:
    return (name.decode() if isinstance(name, bytes) else name) in LOOPBACK


def _is_mock_port(port: object) -> bool:
    if not SCRATCH:
        return False
    with open(os.path.join(SCRATCH, "allowed-ports"), encoding="utf-8") as ports:
        return str(port) in ports.read().split()


def _refuse(event: str, target: object) -> None:
    if SCRATCH:
        with open(os.path.join(SCRATCH, "refused.log"), "a", encoding="utf-8") as log:
            log.write(f"{event} {target}\n")
    raise OSError(errno.ENETUNREACH, f"refused by the test harness: {event} {target}")


def _is_allowed(event: str, family: int, address: Any) -> bool:
    if family == getattr(socket, "AF_UNIX", None):
        return bool(SCRATCH) and os.fsdecode(address).startswith(SCRATCH + os.sep)
    return _is_loopback(address[0]) and (event == "socket.bind" or _is_mock_port(address[1]))


def _audit(event: str, args: tuple[Any, ...]) -> None:
    if not event.startswith("socket."):
        return
    if event in ("socket.connect", "socket.sendto", "socket.sendmsg", "socket.bind"):
        if args[1] is not None and not _is_allowed(event, args[0].family, args[1]):
            _refuse(event, args[1])
    elif event in ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"):
        if args[0] is not None and not _is_loopback(args[0]):
            _refuse(event, args[0])
    elif event == "socket.getnameinfo" and not _is_loopback(args[0][0]):
        _refuse(event, args[0])


sys.addaudithook(_audit)
fresh_threads.install()
