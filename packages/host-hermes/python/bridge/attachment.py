"""What a generated __init__.py uses to attach its plugin to Hermes. Nothing here starts Node."""

from functools import partial
from pathlib import Path
from typing import Any

from . import admin_rules, hermes, origin, terminal
from .commands import command_handler
from .decisions import Decider
from .declaration import Json, Manifest
from .home_bridge import bridge_for
from .hosted_plugin import DECISION, STOP_SIGNAL, HostedPlugin
from .observers import Callback, Streams, observer
from .profiles import is_another_profiles
from .worker import register_worker


def _fixed_at_start(manifest: Manifest) -> Json:
    fields = (field["path"] for each in manifest["decisions"] for field in each["fields"])
    return {
        "skills": sorted(manifest["skills"]),
        "prompt": manifest.get("prompt"),
        "worker": manifest.get("worker"),
        "handling of messages during a turn": "mid_turn" in fields,
    }


class Attachment:
    def __init__(self, ctx: Any, folder: Path) -> None:
        self._ctx = ctx
        self._plugin = HostedPlugin(ctx, folder)
        self._manifest = self._plugin.manifest
        self._bridge = bridge_for(self._plugin.home, self._plugin.declaration["protocol"])
        self._streams_with_text: Streams = set()
        self._routes = set(self._plugin.readers)
        self._commands: list[str] = []
        self._plugin.on_update = self._register_additions
        self._bridge.join(self._plugin)

    def hermes_has(self, name: str) -> bool:
        """Whether there is such a hook or `ctx` method."""
        if name.startswith("register_"):
            return hasattr(self._ctx, name)
        known = hermes.hooks()
        return known is None or name in known

    def observer(self, hook: str) -> Callback:
        return observer(self._bridge, self._plugin, hook, self._streams_with_text)

    def stop_signal(self, hook: str) -> Callback:
        return observer(self._bridge, self._plugin, hook, set(), STOP_SIGNAL)

    def decider(self, hook: str) -> Callback:
        return Decider(self._bridge, self._plugin, hook).callback()

    def chat_noter(self) -> Callback:
        """Prepares for the command that a message may be. It sends nothing to Node."""

        def note_chat(**kwargs: Any) -> Json | None:
            event, gateway = kwargs.get("event"), kwargs.get("gateway")
            origin.note_message(event, gateway)
            return admin_rules.respelling(self._commands, event, gateway)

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
        self._register_commands()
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

    def _register_commands(self) -> None:
        for command in self._plugin.manifest["commands"]:
            if command["name"] not in self._commands:
                self._ctx.register_command(
                    command["name"],
                    command_handler(self._bridge, self._plugin, command["name"]),
                    description=command["description"],
                    args_hint=command.get("argumentHint", ""),
                )
                self._commands.append(command["name"])

    def _register_hooks(self) -> None:
        makers = {"": self.observer, DECISION: self.decider, STOP_SIGNAL: self.stop_signal}
        for route, (subscription, _) in self._plugin.readers.items():
            hook = subscription["hook"]
            kind = route.removesuffix(hook)
            is_needless = kind == STOP_SIGNAL and self.hermes_has("agent_loop_stopped")
            if route not in self._routes and self.hermes_has(hook) and not is_needless:
                self._ctx.register_hook(hook, makers[kind](hook))
                self._routes.add(route)

    def _register_additions(self) -> None:
        """Gives a running Hermes the hooks and commands of the plugin's new version."""
        before, now = _fixed_at_start(self._manifest), _fixed_at_start(self._plugin.manifest)
        missing = [part for part in now if now[part] != before[part]]
        try:
            if self._plugin.manifest["commands"] and not self._commands:
                self._ctx.register_hook("pre_gateway_dispatch", self.chat_noter())
            self._register_commands()
            self._register_hooks()
        except Exception:
            missing.append("hooks and commands")
        advice = f"restart Hermes to take up its new version's {', '.join(missing)}"
        self._plugin.needs_restart = advice if missing else None
