"""Who may use each chat platform, as Hermes' files say now. `owners.ts` picks the owners."""

import os
from collections.abc import Iterable, Mapping
from contextvars import copy_context
from pathlib import Path
from typing import Any

from . import hermes, internals, modules, origin
from .declaration import Json

_TRUE = ("true", "1", "yes")
# Most platforms' variables start with the platform's name.
_PREFIXES = {"qqbot": "QQ"}

_Profile = tuple[Any, Mapping[str, str]]
_read: dict[Path, tuple[object, _Profile]] = {}


def _ids(*lists: object) -> list[str]:
    """Hermes takes a list, one id, or text with commas and perhaps a list's brackets."""
    entries = (
        entry
        for each in lists
        if each is not None
        for entry in (each if isinstance(each, list | tuple | set) else str(each).split(","))
    )
    return list(dict.fromkeys(filter(None, (str(entry).strip(" []\"'") for entry in entries))))


def _stamps(files: Iterable[Path]) -> object:
    return [(stat.st_mtime_ns, stat.st_size) for stat in map(Path.stat, filter(Path.exists, files))]


def _profile(runner: Any, home: Path) -> _Profile:
    """Its gateway settings and variables. The running gateway's own copy misses later edits.

    It switches the context to that profile, so run it in a copy.
    """
    stamps = _stamps([home / "config.yaml", home / ".env"])
    if home in _read and _read[home][0] == stamps:
        return _read[home][1]
    secrets, constants = modules.load("agent.secret_scope"), modules.load("hermes_constants")
    # The environment of a process that serves several profiles can hold any one's values.
    inherited = {} if internals.multiplexes(runner) else dict(os.environ)
    variables = inherited | secrets.build_profile_secret_scope(home)
    constants.set_hermes_home_override(home)
    secrets.set_secret_scope(variables)
    _read[home] = (stamps, (modules.load("gateway.config").load_gateway_config(), variables))
    return _read[home][1]


def _direct_chats(runner: Any, platform: str) -> list[Json]:
    """Whose each direct chat is, newest first: on many platforms its id is not the user's."""
    stored = [origin.of_source(entry.origin) for entry in runner.session_store.list_sessions()]
    pairs = dict.fromkeys(
        (each["chat_id"], each["user_id"])
        for each in (*origin.direct_chats_seen(), *stored)
        if each.get("platform") == platform and origin.is_direct(each)
    )
    return [{"chat_id": chat_id, "user_id": user_id} for chat_id, user_id in pairs]


def _platform_access(runner: Any, name: str, home: Path, settings: Any, env: Any) -> Json:
    prefix, extra = _PREFIXES.get(name, name.upper()), settings.extra
    pairing = getattr(runner, "pairing_stores", {}).get(home.name, runner.pairing_store)
    allowed = _ids(
        *(env.get(f"{each}_ALLOWED_USERS") for each in (prefix, f"{prefix}_GROUP", "GATEWAY")),
        *(extra.get(key) for key in ("allow_from", "group_allow_from", "allowed_users")),
        [each["user_id"] for each in pairing.list_approved(name)],
    )
    allows_all = (env.get(f"{each}_ALLOW_ALL_USERS", "") for each in (prefix, "GATEWAY"))
    channel = settings.home_channel
    return {
        "platform": name,
        "admins": _ids(extra.get("allow_admin_from"), extra.get("group_allow_admin_from")),
        "home": channel and {"chat_id": str(channel.chat_id), "thread_id": channel.thread_id},
        "allowed": allowed,
        "isOpen": "*" in allowed
        or any(value.strip().lower() in _TRUE for value in allows_all)
        or bool(env.get(f"{prefix}_ALLOWED_ROLES") or extra.get("allowed_roles"))
        or extra.get("dm_policy") == "open",
        "directChats": _direct_chats(runner, name),
    }


def _platforms(runner: Any, home: Path) -> dict[str, tuple[Path, Any, Any]]:
    """A profile with no bot of its own answers through the default one's, under its rules."""
    homes = [home]
    if internals.multiplexes(runner):
        homes.append(hermes.launch_home())
    found: dict[str, tuple[Path, Any, Any]] = {}
    for each in homes:
        config, variables = copy_context().run(_profile, runner, each)
        for platform, settings in config.platforms.items():
            adapter = internals.adapter(runner, platform, home)
            is_shared = adapter is not None and adapter is runner.adapters.get(platform)
            if settings.enabled and (is_shared or each == home):
                found[platform.value] = (each, settings, variables)
    return found


def home_channel(runner: Any, home: Path, platform: str) -> Any:
    found = _platforms(runner, home).get(platform)
    return found and found[1].home_channel


def describe(home: Path) -> Json:
    runner = internals.gateway()
    platforms = _platforms(runner, home) if runner else {}
    return {
        "servesChats": bool(runner) or origin.has_seen_a_chat.is_set(),
        "platforms": [_platform_access(runner, name, *each) for name, each in platforms.items()],
    }
