"""`hermes <plugin> …`: hands the arguments to the plugin's own command line, in the foreground."""

import argparse
import contextlib
import contextvars
import json
import os
import signal
import subprocess
import sys
from typing import IO, cast

from . import hermes, services
from .hosted_plugin import HostedPlugin
from .node_process import node_environment
from .payload import to_json
from .threads import start_thread


def accept_any_arguments(parser: argparse.ArgumentParser) -> None:
    # With no option prefix, even a leading --help is left for the plugin to read.
    parser.prefix_chars = "\0"
    parser._option_string_actions.clear()
    parser.add_argument("plugin_arguments", nargs=argparse.REMAINDER)


def _serve(plugin: HostedPlugin, requests: int, lifeline: IO[bytes]) -> None:
    """Lends the command Hermes' model and skills, one request at a time."""
    with contextlib.suppress(OSError, ValueError), os.fdopen(requests, "rb") as lines:
        for line in lines:
            lifeline.write(f"{to_json(services.serve(plugin, json.loads(line)))}\n".encode())


def run(plugin: HostedPlugin, arguments: argparse.Namespace) -> int:
    """Hermes has already taken `--profile` out of the arguments, and chosen the home by it."""
    # The child's stdout is the user's, and Windows cannot hand it another pipe.
    pipe = os.pipe() if os.name == "posix" else ()
    request = {
        "requestsFd": pipe[1] if pipe else None,
        "home": plugin.home,
        "hermesSource": hermes.source_folder(),
        "plugin": plugin.source(),
        "argv": arguments.plugin_arguments,
    }
    try:
        command = [hermes.find_node(), str(plugin.folder / "node" / "terminal.js")]
        child = subprocess.Popen(
            command, stdin=subprocess.PIPE, env=node_environment(), bufsize=0, pass_fds=pipe[1:]
        )
    except OSError as error:
        print(f"{plugin.name}: {error}", file=sys.stderr)
        raise SystemExit(1) from None

    # Closing the pipe asks Node to stop, so it also stops when this process is killed.
    with cast(IO[bytes], child.stdin) as lifeline:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: lifeline.close())
        with contextlib.suppress(OSError, ValueError):
            lifeline.write(f"{to_json(request)}\n".encode())
        if pipe:
            os.close(pipe[1])
            context = contextvars.copy_context()
            start_thread("terminal", lambda: context.run(_serve, plugin, pipe[0], lifeline))
        code = child.wait()
    # Older Hermes ignores what a handler returns.
    raise SystemExit(code if code >= 0 else 128 - code)
