"""Tells the owner from Python of what stands still while Node, which sends notices, stays down."""

import contextlib
import time
from pathlib import Path

from . import access, sending
from .declaration import Json
from .hosted_plugin import HostedPlugin
from .threads import start_thread
from .unchecked_calls import NOTICE_KEY

_PATIENCE_SECONDS = 5
_RETRY_SECONDS = 60


def _owners_chats(home: Path) -> list[Json]:
    """An admin's direct chat, else the home channel, else the only user's. Simpler than Node's."""
    chats = []
    for each in access.describe(home)["platforms"]:
        only_user = each["allowed"] if len(each["allowed"]) == 1 and not each["isOpen"] else []
        direct = {chat["user_id"]: chat["chat_id"] for chat in each["directChats"]}
        of_admins, of_only_user = (
            [{"chat_id": direct.get(user, user)} for user in users]
            for users in (each["admins"], only_user)
        )
        found = filter(None, (*of_admins, each["home"], *of_only_user))
        chats += [{"platform": each["platform"], **chat} for chat in found]
    return chats


class OutageNotice:
    def __init__(self) -> None:
        self._due_at: float | None = None
        self._told: set[str] = set()

    def note_running(self, started_at: float) -> None:
        """A Node that is too old or broken starts again and again, but never lasts."""
        if time.monotonic() - started_at > _PATIENCE_SECONDS:
            self._due_at = None
            self._told.clear()

    def note_down(self, plugins: list[HostedPlugin]) -> None:
        news = {f"{it.name}: its schedules do not run" for it in plugins if it.has_schedules()}
        unchecked = [it for it in plugins if it.notices.get(NOTICE_KEY)]
        news |= {f"{it.name}: model calls go on unchecked" for it in unchecked}
        if not (news := news - self._told):
            return
        self._due_at = self._due_at or time.monotonic() + _PATIENCE_SECONDS
        if time.monotonic() >= self._due_at:
            self._due_at = time.monotonic() + _RETRY_SECONDS
            context, home = plugins[0].context.copy(), plugins[0].home
            start_thread("outage", lambda: context.run(self._send, home, news, unchecked))

    def _send(self, home: Path, news: set[str], unchecked: list[HostedPlugin]) -> None:
        lines = [f"⚠️ {line}, because Node is down." for line in sorted(news)]
        text = "\n".join([*lines, "Run hermes-plugins doctor for the cause."])
        for to in _owners_chats(home):
            with contextlib.suppress(Exception):
                sending.send(home, {"to": to, "text": text})
                self._told |= news
                self._due_at = None
                for plugin in unchecked:
                    # Node is not to say it again.
                    plugin.notices[NOTICE_KEY] = None
                return
