"""What a generated __init__.py uses to attach its plugin to Hermes. Nothing here starts Node."""

from functools import partial
from pathlib import Path
from typing import Any

from . import admin_rules, hermes, origin, terminal
from .commands import command_handler
from .decisions import Decider
from .declaration import Json, subscription_to
from .home_bridge import bridge_for
from .hosted_plugin import HostedPlugin
from .observers import Callback, Streams, observer
from .profiles import is_another_profiles
from .queue_items import STOP_SIGNAL
from .worker import register_worker


class Attachment:
    def __init__(self, ctx: Any, folder: Path) -> None:
        self._ctx = ctx
        self._plugin = HostedPlugin(ctx, folder)
        self._manifest = self._plugin.manifest
        self._bridge = bridge_for(self._plugin.home, self._plugin.declaration["protocol"])
        self._streams_with_text: Streams = set()
        self._bridge.join(self._plugin)

    def hermes_has(self, name: str) -> bool:
        """Whether there is such a hook or `ctx` method."""
        if name.startswith("register_"):
            return hasattr(self._ctx, name)
        known = hermes.hooks()
        return known is None or name in known

    def observer(self, hook: str) -> Callback:
        subscription = subscription_to(hook, self._manifest["observers"])
        return observer(self._bridge, self._plugin, subscription, self._streams_with_text)

    def stop_signal(self, hook: str) -> Callback:
        subscription = subscription_to(hook, self._plugin.declaration["stopSignals"])
        return observer(self._bridge, self._plugin, subscription, set(), STOP_SIGNAL)

    def decider(self, hook: str) -> Callback:
        return Decider(
            self._bridge, self._plugin, subscription_to(hook, self._manifest["decisions"])
        ).callback()

    def chat_noter(self) -> Callback:
        """Prepares for the command that a message may be. It sends nothing to Node."""
        names = [command["name"] for command in self._manifest["commands"]]

        def note_chat(**kwargs: Any) -> Json | None:
            event, gateway = kwargs.get("event"), kwargs.get("gateway")
            origin.note_message(event, gateway)
            return admin_rules.respelling(names, event, gateway)

        return note_chat

    def prompter(self) -> Callback:
        """Gives the prompt section as turn context, which Hermes does not keep between turns."""

        def add_prompt(**kwargs: Any) -> Json | None:
            is_foreign = is_another_profiles(self._plugin)
            return None if is_foreign else {"context": self._manifest["prompt"]}

        return add_prompt

    def register_extras(self) -> None:
        """Registers everything that is not a hook."""
        ctx, bridge, plugin, manifest = self._ctx, self._bridge, self._plugin, self._manifest
        for command in manifest["commands"]:
            handler = command_handler(bridge, plugin, command["name"])
            ctx.register_command(
                command["name"],
                handler,
                description=command["description"],
                args_hint=command.get("argumentHint", ""),
            )
        for name, skill in manifest["skills"].items():
            ctx.register_skill(
                name, plugin.folder / "skills" / name / "SKILL.md", skill["description"]
            )
        if "prompt" in manifest and self.hermes_has("register_system_prompt_section"):
            ctx.register_system_prompt_section(plugin.name, manifest["prompt"])
        if hasattr(ctx, "on_unload"):
            ctx.on_unload(lambda: bridge.leave(plugin))
        if cli := manifest.get("cli"):
            ctx.register_cli_command(
                plugin.name,
                cli["description"],
                terminal.accept_any_arguments,
                partial(terminal.run, plugin),
                cli["description"],
            )
        if worker := manifest.get("worker"):
            register_worker(ctx, bridge, plugin, worker)
