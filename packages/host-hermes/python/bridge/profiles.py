"""Lists profiles, and keeps them apart where Hermes hands one's plugins the turns of all."""

import os
from contextvars import copy_context
from pathlib import Path

from . import configuration, hermes, internals, modules
from .declaration import Json
from .hosted_plugin import STORE_VARIABLE, HostedPlugin

_IGNORED = "another profile's turns are ignored, and no gate holds their calls"
ADVICE = "give each profile a gateway of its own, or update Hermes"


def differs(other: str | Path, home: Path) -> bool:
    try:
        return str(other) != str(home) and not os.path.samefile(other, home)
    except OSError:
        # Hermes serves a profile that does not exist from its own home.
        return False


def is_another_profiles(plugin: HostedPlugin, message: object = None) -> bool:
    """Whether the current call, or the inbound `message`, belongs to another profile."""
    if not internals.multiplexes(internals.gateway()):
        return False
    if (scoped := hermes.scoped_home()) and differs(scoped, plugin.home):
        if not plugin.has_met_another_profile:
            plugin.has_met_another_profile = True
            plugin.note_error("profiles", f"{_IGNORED}; {ADVICE}")
        return True
    # A message that a shared bot routes to a profile is dispatched before that scope begins.
    name = getattr(getattr(message, "source", None), "profile", None)
    routed = hermes.home_of_profile(name) if name else None
    return routed is not None and differs(routed, plugin.home)


def store_in(home: Path, plugin: HostedPlugin) -> str | None:
    """The store's URL in the profile at `home`, which need not be the plugin's."""
    # A store that is not from this profile's .env is from the environment, which all share.
    inherited = (
        None if STORE_VARIABLE in configuration.env_file(plugin.home) else plugin.store_url()
    )
    url: str | None = configuration.env_file(home).get(STORE_VARIABLE, inherited)
    return url


def _settings_in(home: Path, plugin: HostedPlugin) -> Json:
    """It switches the context to that profile, so run it in a copy."""
    store = store_in(home, plugin)
    modules.load("hermes_constants").set_hermes_home_override(home)
    names = [*plugin.manifest["replaces"], plugin.name]
    return {"settings": hermes.settings(names), "store": store}


def homes_beside(own: Path) -> dict[str, Path]:
    """By name: the default profile and every named one."""
    root = own.parent.parent if own.parent.name == "profiles" else own
    named = (it for it in sorted(root.glob("profiles/[a-z0-9]*")) if it.is_dir())
    return {"default": root} | {it.name: it for it in named if it.name != "default"}


def describe_all(plugin: HostedPlugin) -> list[Json]:
    """Every profile, with the plugin's settings in each."""
    own = plugin.home
    return [
        {"name": name, "home": str(home), "isOwn": home == own}
        | ({} if home == own else copy_context().run(_settings_in, home, plugin))
        for name, home in homes_beside(own).items()
    ]
