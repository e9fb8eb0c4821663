"""What a generated __init__.py uses to attach its plugin to Hermes. Nothing here starts Node."""

from functools import partial
from pathlib import Path
from typing import Any

from . import (
    admin_rules,
    call_reports,
    callers,
    hermes,
    joiners,
    model_calls,
    origin,
    terminal,
    tool_results,
    tools,
)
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
        "tools": manifest.get("tools"),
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
        self._middleware: set[str] = set()
        self._reports = call_reports.CallReports(
            self._plugin,
            observer(self._bridge, self._plugin, call_reports.HOOK, set()),
            self._bridge.stand_ins,
        )
        self._choose_tools()
        self._plugin.on_update = self._register_additions
        self._bridge.join(self._plugin)

    def hermes_has(self, name: str) -> bool:
        """Whether there is such a hook or `ctx` method."""
        if name == "register_middleware" and hermes.is_isolated():
            return False
        if name.startswith("register_"):
            return hasattr(self._ctx, name)
        known = hermes.hooks()
        return known is None or name in known

    def observer(self, hook: str) -> Callback:
        if hook == call_reports.HOOK:
            return self._reports.on_hook
        watch = observer(self._bridge, self._plugin, hook, self._streams_with_text)
        if hook == "post_tool_call":
            return lambda **kwargs: watch(**self._bridge.tool_results.as_returned(kwargs))
        return watch

    def stop_signal(self, hook: str) -> Callback:
        return observer(self._bridge, self._plugin, hook, set(), STOP_SIGNAL)

    def decider(self, hook: str) -> Callback:
        decide = Decider(self._bridge, self._plugin, hook).callback()
        if hook != tool_results.HOOK:
            return decide
        self._plugin.transform_result = decide
        return lambda **kwargs: self._bridge.tool_results.on_hook(self._plugin, **kwargs)

    def needs_middleware(self, kind: str) -> bool:
        """The twin of `providedMiddleware` in shim.ts, less what this Hermes cannot do."""
        readers, can_wrap = self._plugin.readers, self.hermes_has("register_middleware")
        if kind != model_calls.HOOK:
            return can_wrap and DECISION + tool_results.HOOK in readers
        if kind in readers or DECISION + kind in readers:
            return hasattr(self._ctx, "register_middleware")
        return can_wrap and (call_reports.HOOK in readers or bool(self._manifest.get("tools")))

    def middleware(self, kind: str) -> Callback:
        self._middleware.add(kind)
        if kind == model_calls.HOOK:
            return model_calls.model_call_middleware(self._bridge, self._plugin, self._reports)
        self.decider(tool_results.HOOK)
        return self._bridge.tool_results.around_tool

    def caller_noter(self, hook: str) -> Callback:
        """Prepares for a turn's model calls and tools. It sends nothing to Node."""

        def note_turn(**kwargs: Any) -> None:
            callers.note_turn(**kwargs)
            joiners.note_start(kwargs)

        return callers.note_subagent if hook == "subagent_start" else note_turn

    def tool(self, name: str) -> Json | None:
        """How to register it, or None if its name is taken."""
        found = next((it for it in self._plugin.offered_tools if it["name"] == name), None)
        return found and tools.registration(self._bridge, self._plugin, found)

    def _choose_tools(self) -> None:
        plugin, declared = self._plugin, self._manifest.get("tools", [])
        taken = [tool["name"] for tool in declared if hermes.has_tool(tool["name"], plugin.name)]
        plugin.offered_tools = [tool for tool in declared if tool["name"] not in taken]
        if taken:
            text = f"Hermes already has a tool named {', '.join(taken)}, and keeps its own"
            plugin.notices["tool names"] = f"{text}; the plugin's author must rename it"
            plugin.note_error("tools", text)

    def chat_noter(self) -> Callback:
        """Prepares for the command or turn that a message may be. It sends nothing to Node."""

        def note_chat(**kwargs: Any) -> Json | None:
            event, gateway = kwargs.get("event"), kwargs.get("gateway")
            origin.note_message(event, gateway)
            readers = self._plugin.readers
            if self._manifest.get("tools") or any(DECISION + it in readers for it in joiners.HOOKS):
                joiners.watch(event, gateway)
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
            is_wrapped = hook == model_calls.HOOK or (
                route == DECISION + tool_results.HOOK and self.hermes_has("register_middleware")
            )
            is_new = route not in self._routes
            if is_new and self.hermes_has(hook) and not is_needless and not is_wrapped:
                self._ctx.register_hook(hook, makers[kind](hook))
                self._routes.add(route)
        for kind in (model_calls.HOOK, "tool_execution"):
            if kind not in self._middleware and self.needs_middleware(kind):
                self._ctx.register_middleware(kind, self.middleware(kind))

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
