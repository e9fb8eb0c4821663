"""Has a gateway's Node tell the owner of wrong settings, lost events and stopped plugins."""

from . import configuration, gate, hermes
from .declaration import Json
from .hosted_plugin import HostedPlugin
from .node_session import Session
from .writer import Writer

_LOST = "some of its events were lost, so its figures may be low; run hermes-plugins doctor"


def _unknown_tools(plugin: HostedPlugin) -> str | None:
    """A rule for a tool that does not exist holds nothing. MCP servers bring theirs only later."""
    unknown = [
        rule["tool"]
        for decision in plugin.manifest["decisions"]
        if "gate" in decision
        for rule in gate.rules_of(decision["gate"], plugin.settings())
        if rule.get("is_as_typed") and not rule["tool"].startswith("mcp_")
        if not hermes.has_tool(rule["tool"]) and not hermes.has_tool(rule["tool"].lower())
    ]
    names = ", ".join(dict.fromkeys(unknown))
    text = f"a rule in its settings is for {names}, but Hermes lists no tool of that name"
    return f"{text}, so it may hold nothing; correct the name" if unknown else None


def _problems(plugin: HostedPlugin) -> Json:
    has_lost = plugin.losses.dropped or plugin.losses.unconfirmed
    return {
        "not running": plugin.set_aside and f"it is not running: {plugin.set_aside}",
        "lost events": _LOST if has_lost and not plugin.set_aside else None,
        "needs restart": plugin.needs_restart,
        "unchecked calls": None,
        "tool names": None,
        "unknown tools": _unknown_tools(plugin),
        **plugin.notices,
    }


class OwnerNotices:
    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._told: object = None

    def tell(self, session: Session | None, plugins: list[HostedPlugin], version: object) -> None:
        """`version` changes with config.yaml. Node is started only if there may be news."""
        problems = {plugin.name: _problems(plugin) for plugin in plugins}
        news = (session, version, problems)
        if not plugins or news == self._told:
            return
        self._told = news
        context = plugins[0].context.copy()
        if session:
            frame = {"t": "review", "problems": problems}
            self._writer.post(frame | {"outline": context.run(configuration.outline)}, session)
        elif context.run(configuration.has_plugin_entries) or any(
            any(each.values()) for each in problems.values()
        ):
            self._writer.post({"t": "start"})
