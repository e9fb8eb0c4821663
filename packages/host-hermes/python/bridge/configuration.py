"""What the bridge reads of a profile's .env and, in that profile's context, its config.yaml."""

import os
import re
from contextvars import Context
from pathlib import Path

from . import internals, modules
from .declaration import Json

_OUTLINE_DEPTH = 6
_REFERENCE = re.compile(r"\$\{([^}:]*)\}")


def _config() -> Json:
    return modules.call("hermes_cli.config", "load_config_readonly") or {}


def as_meant(name: str, value: str | None, home: Path) -> str | None:
    """Hermes' reader for profiles leaves `${NAME}` and some comments in, unlike its main one."""
    if not value or not ("${" in value or " #" in value):
        return value
    written = modules.call("agent.secret_scope", "load_env_file", home / ".env") or {}
    # The environment holds the secrets of the profile that the process started in.
    owns_environment = home == Context().run(modules.call, "hermes_constants", "get_hermes_home")
    known = {*written, *(os.environ if owns_environment else ())}
    if value != written.get(name) or not known.issuperset(_REFERENCE.findall(value)):
        return value
    return (modules.call("dotenv", "dotenv_values", home / ".env") or {}).get(name) or value


def env_file(home: Path) -> Json:
    found = modules.call("agent.secret_scope", "build_profile_secret_scope", home) or {}
    return {name: as_meant(name, value, home) for name, value in found.items()}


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
