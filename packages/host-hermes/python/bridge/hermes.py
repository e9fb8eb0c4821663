"""What this Hermes has, found by looking rather than by version number."""

import asyncio
import contextlib
import os
import shutil
from pathlib import Path

from . import modules
from .declaration import Json

NODE_VARIABLE = "HERMES_PLUGINS_NODE"
_TOOL_SEARCH_TOOLS = ("tool_search", "tool_describe", "tool_call")


def home() -> Path:
    """The active profile's home. Only right inside that profile's context."""
    found = modules.call("hermes_constants", "get_hermes_home") or os.environ.get("HERMES_HOME")
    return Path(found or Path.home() / ".hermes").absolute()


def launch_home() -> Path:
    """The home that this process was started in, whatever profile is being served."""
    return Path(modules.call("hermes_constants", "get_process_hermes_home") or home())


def scoped_home() -> str | None:
    """The home that this context was switched to, if it was."""
    read = modules.imported("hermes_constants", "get_hermes_home_override")
    return read() if read else None


def home_of_profile(name: str) -> Path | None:
    found = modules.call("hermes_cli.profiles", "get_profile_dir", name)
    return Path(found) if found else None


def skill_folders() -> Json:
    """Where skills are looked for, first match winning. Hermes' tools change no project's."""
    project = modules.call("agent.skill_utils", "get_project_skills_dirs") or []
    writable = modules.call("agent.skill_utils", "get_all_skills_dirs") or [home() / "skills"]
    return {"project": list(map(str, project)), "writable": list(map(str, writable))}


def version() -> str | None:
    found = modules.imported("hermes_cli", "__version__")
    return str(found) if found else None


def hooks() -> list[str] | None:
    names = modules.imported("hermes_cli.plugins", "VALID_HOOKS")
    return sorted(names) if names else None


def awaits_dispatch_hooks() -> bool:
    return modules.imported("hermes_cli.plugins", "ainvoke_hook") is not None


def forget_inherited_interrupt() -> None:
    """Hermes flags a stop by thread id, and a new thread can get a stopped turn's id and flag."""
    if set_interrupt := modules.imported("tools.interrupt", "set_interrupt"):
        set_interrupt(False)


def is_interrupted() -> bool:
    """Whether the turn that this thread works for was stopped."""
    return bool(modules.call("tools.interrupt", "is_interrupted"))


def is_isolated() -> bool:
    """Under `plugins.isolation: host` a middleware cannot make the call that it wraps."""
    return os.environ.get("HERMES_PLUGIN_HOST_PROCESS") == "1"


def has_tool(name: str, own_toolset: str | None = None) -> bool:
    """Whether the name is taken. Hermes may register its own tools later, so its lists count."""
    with contextlib.suppress(ImportError, AttributeError):
        listed = (each.get("tools", ()) for each in modules.load("toolsets").TOOLSETS.values())
        toolset = modules.load("tools.registry").registry.get_toolset_for_tool(name)
        if toolset not in (None, own_toolset) or any(name in each for each in listed):
            return True
    return name in _TOOL_SEARCH_TOOLS


def _child(parent: object, key: str) -> Json:
    value = parent.get(key) if isinstance(parent, dict) else None
    return value if isinstance(value, dict) else {}


def settings(plugin_ids: list[str]) -> Json:
    """The settings of these plugins, later ones winning."""
    entries = _child(
        _child(modules.call("hermes_cli.config", "load_config_readonly"), "plugins"), "entries"
    )
    layers = (_child(_child(entries, each), "settings") for each in plugin_ids)
    return {key: value for layer in layers for key, value in layer.items() if value is not None}


def enables_platform(name: str) -> bool:
    """Whether config.yaml turns that platform on, in any of the places that Hermes reads."""
    config = modules.call("hermes_cli.config", "load_config_readonly")
    section = _child(config, "gateway")
    parents = (_child(config, "platforms"), section, _child(section, "platforms"))
    return any(_child(parent, name).get("enabled") for parent in parents)


def source_folder() -> str | None:
    """The folder that holds Hermes' own packages."""
    found = modules.imported("hermes_cli", "__file__")
    return str(Path(found).parent.parent) if found else None


def secret(name: str, profile_home: Path) -> str | None:
    try:
        scope = modules.load("agent.secret_scope")
    except ImportError:
        return os.environ.get(name)
    try:
        return scope.get_secret(name) or None
    except Exception:
        # Several profiles share this process, so its environment may hold another's value. The
        # default profile's plugins are registered before it has a scope.
        own = modules.call("agent.secret_scope", "build_profile_secret_scope", profile_home) or {}
        return own.get(name) or None


def find_node() -> str:
    """This can be slow, so keep it off the event loop."""
    chosen = os.environ.get(NODE_VARIABLE)
    found = (
        chosen
        or modules.call("hermes_constants", "find_node_executable", "node")
        or shutil.which("node")
    )
    if not found:
        raise OSError(
            f"Node was not found; install Node 20.19 or later, or set {NODE_VARIABLE} to its path"
        )
    return str(found)


def on_event_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
