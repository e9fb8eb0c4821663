"""The API behind a plugin's dashboard tab. Each request gets a Node process of its own.

So a long read never holds up a turn, and an idle dashboard keeps no memory for it.
"""

import importlib
import json
import subprocess
import threading
from contextvars import copy_context
from pathlib import Path
from typing import Any

from . import hermes, modules
from .declaration import DECLARATION_FILE, Json
from .hosted_plugin import HostedPlugin
from .node_process import node_environment
from .payload import to_json
from .profiles import homes_beside, store_in
from .restore import restore_packages

_LONGEST_SECONDS = 180
_ANSWER_START = b"\x1e"
_BAD_REQUEST, _FAILED = 400, 500
_DOCTOR = "Run hermes-plugins doctor for details."
_turns = threading.Semaphore(2)


class _RequestError(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def _profiles() -> tuple[dict[str, Path], str]:
    """Every profile's home, and the name of the dashboard's own."""
    own = hermes.launch_home()
    homes = homes_beside(own)
    return homes, next((name for name, home in homes.items() if home == own), "default")


def _is_enabled(plugin: HostedPlugin) -> bool:
    config = modules.call("hermes_cli.config", "load_config_readonly") or {}
    lists = config.get("plugins") or {}
    enabled, disabled = (
        any(name in (lists.get(key) or ()) for name in (plugin.name, plugin.folder.name))
        for key in ("enabled", "disabled")
    )
    return enabled and not disabled


def _describe(folder: Path, home: Path) -> Json:
    """What Node must know of a profile. It switches the context to it, so run it in a copy."""
    store = store_in(home, HostedPlugin(None, folder))
    modules.load("hermes_constants").set_hermes_home_override(home)
    # The page's code is the dashboard's own copy, whichever profile it shows.
    restore_packages(folder.parent.parent)
    installed, unreadable = [], []
    for file in sorted(home.glob(f"plugins/[!.]*/{DECLARATION_FILE}")):
        try:
            other = HostedPlugin(None, file.parent)
            installed.append(other.source() | {"isEnabled": _is_enabled(other)})
        except (OSError, ValueError, KeyError) as error:
            advice = f"run hermes-plugins update {file.parent.name}"
            message = f"its folder cannot be read ({error}); {advice}"
            unreadable.append({"ledger": file.parent.name, "message": message})
    return {
        "home": str(home),
        "dashboardHome": str(folder.parent.parent),
        "hooks": hermes.hooks(),
        "plugin": HostedPlugin(None, folder).source() | {"store": store},
        "installed": installed,
        "unreadable": unreadable,
    }


def _ask_node(folder: Path, request: Json) -> Json:
    with _turns:
        done = subprocess.run(
            [hermes.find_node(), str(folder / "node" / "page.js")],
            input=to_json(request).encode(),
            capture_output=True,
            env=node_environment(),
            timeout=_LONGEST_SECONDS,
            check=False,
        )
    # Whatever a plugin has printed comes before the answer.
    _, start, answer = done.stdout.rpartition(_ANSWER_START)
    if not start:
        cause = done.stderr.decode(errors="replace").strip()[-300:] or f"code {done.returncode}"
        raise _RequestError(_FAILED, f"Node ended without an answer ({cause}). {_DOCTOR}")
    result: Json = json.loads(answer.partition(b"\n")[0])
    return result


def _data(folder: Path, profile: str, query: str) -> object:
    homes, own = _profiles()
    if profile and profile not in homes:
        raise _RequestError(_BAD_REQUEST, f"There is no such profile; use {', '.join(homes)}.")
    try:
        request = copy_context().run(_describe, folder, homes[profile or own])
        result = _ask_node(folder, request | {"query": query})
    except subprocess.TimeoutExpired:
        raise _RequestError(_FAILED, f"There was no answer within {_LONGEST_SECONDS} s.") from None
    except OSError as error:
        raise _RequestError(_FAILED, f"{error}. {_DOCTOR}") from None
    if failure := result.get("error"):
        raise _RequestError(_BAD_REQUEST if failure["isUsage"] else _FAILED, failure["message"])
    return result.get("value")


def router_for(folder: Path) -> Any:
    """The routes of the plugin that was generated in `folder`."""
    # Only Hermes' dashboard has FastAPI.
    fastapi = importlib.import_module("fastapi")
    router = fastapi.APIRouter()

    def reply(content: object, status: int = 200) -> Any:
        return fastapi.responses.JSONResponse(content, status, {"Cache-Control": "no-store"})

    def profiles() -> Any:
        homes, own = _profiles()
        return reply({"names": list(homes), "current": own})

    def data(profile: str = "", query: str = "{}") -> Any:
        try:
            return reply(_data(folder, profile, query))
        except _RequestError as error:
            return reply({"detail": str(error)}, error.status)

    router.add_api_route("/profiles", profiles)
    router.add_api_route("/data", data)
    return router
