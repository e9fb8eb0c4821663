"""`hermes <plugin> …`: hands the arguments to the plugin's own command line, in the foreground."""

import argparse
import contextlib
import signal
import subprocess
import sys

from . import hermes
from .member import Member
from .node_process import node_environment
from .payload import to_json


def accept_any_arguments(parser: argparse.ArgumentParser) -> None:
    # With no option prefix, even a leading --help is left for the plugin to read.
    parser.prefix_chars = "\0"
    parser._option_string_actions.clear()
    parser.add_argument("plugin_arguments", nargs=argparse.REMAINDER)


def run(member: Member, arguments: argparse.Namespace) -> int:
    request = {"home": member.home, "plugin": member.source(), "argv": arguments.plugin_arguments}
    try:
        command = [hermes.find_node(), str(member.folder / "node" / "terminal.js")]
        child = subprocess.Popen(command, stdin=subprocess.PIPE, env=node_environment(), text=True)
    except OSError as error:
        print(f"{member.name}: {error}", file=sys.stderr)
        raise SystemExit(1) from None
    signal.signal(signal.SIGTERM, lambda *_: child.terminate())
    with contextlib.suppress(KeyboardInterrupt):
        child.communicate(to_json(request))
    # Older Hermes ignores what a handler returns.
    raise SystemExit(child.wait())
