"""One Node child process: starting it, its pipes, and why it ended."""

import contextlib
import json
import os
import select
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import IO, cast

from .declaration import Json
from .threads import start_thread

LARGEST_FRAME_BYTES = 16 * 1024 * 1024
_FRAME_START = b"\x1e"
_STDERR_TAIL_BYTES = 4096
_MARK_WIDTH = 64
_COUNT_WIDTH = 16

# Hermes' own environment holds every key of every profile, so only these are passed on.
_INHERITED = (
    "PATH", "HOME", "TZ", "LANG", "LC_ALL", "TMPDIR", "XDG_CONFIG_HOME",
    "NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "SSL_CERT_DIR",
    "SYSTEMROOT", "USERPROFILE", "TEMP", "TMP",
)  # fmt: skip


def node_environment() -> dict[str, str]:
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    return inherited | {"HERMES_PLUGINS_PYTHON": sys.executable}


def _open_mark_file() -> IO[bytes] | None:
    """A nameless file in which Node keeps the name of the plugin that is running."""
    with contextlib.suppress(AttributeError, OSError):
        # Node writes it around every handler, which is several times faster in memory.
        return os.fdopen(os.memfd_create("node-bridge-mark"), "r+b", buffering=0)
    try:
        return tempfile.TemporaryFile(buffering=0) if os.name == "posix" else None
    except OSError:
        return None


# A long report then peaks about 30 MB lower, and takes no longer.
_SMALL_YOUNG_HEAP = "--max-semi-space-size=4"

# Waits for Hermes to go, gives Node 15 s to write what it holds, then ends it. A Node that spins
# cannot notice by itself, and a thread of its own would take 12 MB.
_GUARD = """read -r _; n=0
while kill -0 "$0"; do
  [ $((n += 1)) -gt 15 ] && kill -s KILL "$0"
  sleep 1 && [ $n -le 15 ] || exit
done"""


def _start_guard(pid: int) -> subprocess.Popen[bytes] | None:
    try:
        return subprocess.Popen(
            ["/bin/sh", "-c", _GUARD, str(pid)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd="/",
            env={"PATH": os.pathsep.join([os.defpath, os.environ.get("PATH", "")])},
            start_new_session=True,
        )
    except OSError:
        return None


class NodeProcess:
    def __init__(self, node: str, runtime: Path) -> None:
        self._mark = _open_mark_file()
        shared = [self._mark.fileno()] if self._mark else []
        marking = {"HERMES_BRIDGE_MARK_FD": str(shared[0])} if shared else {}
        self._child = subprocess.Popen(
            [node, _SMALL_YOUNG_HEAP, str(runtime)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            cwd=runtime.anchor,
            env=node_environment() | marking,
            pass_fds=shared,
            # Ctrl+C in Hermes' terminal must not reach Node before it has written its rows.
            start_new_session=True,
        )
        self.pid = self._child.pid
        self._guard = _start_guard(self.pid) if os.name == "posix" else None
        self.started_at = time.monotonic()
        self.heard_at = self.started_at
        self._stdin = cast(IO[bytes], self._child.stdin)
        self._stderr_tail = b""
        self._killed_because: str | None = None
        self._last_counts = b""

    def listen(self, on_frame: Callable[[Json], None], on_exit: Callable[[str, str], None]) -> None:
        """`on_exit` is given the cause and the name of the plugin to blame, which may be empty."""
        readers = [
            start_thread("reader", lambda: self._read_frames(on_frame)),
            start_thread("stderr", self._read_stderr),
        ]

        def wait() -> None:
            # Not the end of stdout: a plugin's own child can keep that open.
            code = self._child.wait()
            if self._guard:
                with self._guard:
                    self._guard.kill()
            for reader in readers:
                reader.join(0.25)
            on_exit(self._cause(code), self._culprit(code))

        start_thread("waiter", wait)

    def write(self, lines: list[str]) -> None:
        """Blocks while the pipe is full. A dead process is reported through `on_exit`."""
        with contextlib.suppress(OSError, ValueError):
            self._stdin.write("".join(f"{line}\n" for line in lines).encode("ascii"))
            self._stdin.flush()

    def has_room_for(self, lines: list[str]) -> bool:
        """Whether `write` cannot block. POSIX promises that for a small write; Windows does not."""
        try:
            room = select.poll()
            room.register(self._stdin, select.POLLOUT)
            return sum(map(len, lines)) + len(lines) <= select.PIPE_BUF and bool(room.poll(0))
        except (AttributeError, OSError, ValueError):
            return False

    def close_input(self) -> None:
        """Node then writes what it holds and exits. Only the writer may call this."""
        with contextlib.suppress(OSError, ValueError):
            self._stdin.close()

    def has_exited(self, within_seconds: float) -> bool:
        try:
            self._child.wait(within_seconds)
        except subprocess.TimeoutExpired:
            return False
        return True

    def running_plugin(self) -> str:
        """The plugin whose code is running at this moment, if any."""
        if self._mark is None:
            return ""
        try:
            return os.pread(self._mark.fileno(), _MARK_WIDTH, 0).decode("ascii", "replace").strip()
        except (OSError, ValueError):
            return ""

    def handed_events(self, index: int) -> int:
        """How many events the plugin at that place in the hello was handed before Node ended."""
        return self._last_count(2 * index)

    def begun_call(self, index: int) -> int:
        """The highest id among the calls that this plugin had begun by then."""
        return self._last_count(2 * index + 1)

    def _last_count(self, place: int) -> int:
        digits = self._last_counts[place * _COUNT_WIDTH :][:_COUNT_WIDTH].strip(b" \0")
        return int(digits) if digits.isdigit() else 0

    def kill(self, because: str) -> None:
        self._killed_because = because
        self._child.kill()

    def _read_frames(self, on_frame: Callable[[Json], None]) -> None:
        with cast(IO[bytes], self._child.stdout) as stdout:
            while line := stdout.readline(LARGEST_FRAME_BYTES):
                if line.startswith(_FRAME_START):
                    # Stray output that only looks like a frame must not end the reader.
                    with contextlib.suppress(Exception):
                        frame = json.loads(line[1:])
                        # A plugin that spins while printing is still spinning.
                        if frame["t"] in ("ack", "result"):
                            self.heard_at = time.monotonic()
                        on_frame(frame)

    def _read_stderr(self) -> None:
        with cast(IO[bytes], self._child.stderr) as stderr:
            while chunk := os.read(stderr.fileno(), 65536):
                self._stderr_tail = (self._stderr_tail + chunk)[-_STDERR_TAIL_BYTES:]

    def _cause(self, code: int) -> str:
        if self._killed_because:
            return self._killed_because
        ending = f"was killed by signal {-code}" if code < 0 else f"exited with code {code}"
        lines = self._stderr_tail.decode("utf-8", "replace").strip().splitlines()
        telling = [line for line in lines if "error" in line.lower()][:1] or lines[-1:]
        return f"Node {ending}" + "".join(f": {line.strip()[:200]}" for line in telling)

    def _culprit(self, code: int) -> str:
        name = self.running_plugin()
        if self._mark:
            self._mark.seek(_MARK_WIDTH)
            self._last_counts = self._mark.read()
            self._mark.close()
        killed_from_outside = (
            code in (-signal.SIGKILL, -signal.SIGTERM) and not self._killed_because
        )
        return "" if killed_from_outside else name
