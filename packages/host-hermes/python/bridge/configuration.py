"""What the bridge reads of a profile's .env and, in that profile's context, its config.yaml."""

import os
from pathlib import Path

from . import internals, modules
from .declaration import Json

_OUTLINE_DEPTH = 6


def _config() -> Json:
    return modules.call("hermes_cli.config", "load_config_readonly") or {}


def env_file(home: Path) -> Json:
    """Hermes' reader for profiles leaves `${NAME}` and some comments in, unlike its main one."""
    found: Json = modules.call("agent.secret_scope", "build_profile_secret_scope", home) or {}
    unfinished = [name for name, value in found.items() if "${" in value or " #" in value]
    parsed = (unfinished and modules.call("dotenv", "dotenv_values", home / ".env")) or {}
    return found | {name: parsed[name] for name in unfinished if parsed.get(name)}


def stamp(path: Path) -> object:
    """Changes with the file; None while it is missing."""
    try:
        stat = path.stat()
    except OSError:
        return None
    return (stat.st_ino, stat.st_mtime_ns, stat.st_size)


def time_zone() -> str | None:
    """A gateway copies `timezone:` over the variable. Elsewhere the variable wins."""
    written, variable = _config().get("timezone"), os.environ.get("HERMES_TIMEZONE")
    gateway = internals.gateway()
    if getattr(getattr(gateway, "config", None), "multiplex_profiles", False):
        # It holds the default profile's zone.
        variable = None
    zone = (written or variable) if gateway else (variable or written)
    return str(zone or "").strip() or None


def _key_names(value: object, depth: int) -> object:
    if isinstance(value, dict) and depth:
        return {str(key): _key_names(each, depth - 1) for key, each in value.items()}
    return None if value is None else True


def outline() -> object:
    """Its keys without their values, from which Node tells the misplaced settings."""
    return _key_names(_config(), _OUTLINE_DEPTH)


def has_plugin_entries() -> bool:
    plugins = _config().get("plugins")
    return isinstance(plugins, dict) and bool(plugins.get("entries"))


def skill_guards() -> Json:
    """The switches of the checks that Hermes makes when it writes a skill."""
    skills = _config().get("skills")
    keys = ("write_approval", "guard_agent_created") if isinstance(skills, dict) else ()
    return {key: str(_config()["skills"].get(key)) for key in keys}
