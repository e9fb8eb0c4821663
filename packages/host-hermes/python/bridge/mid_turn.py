"""Asks a plugin about messages that arrive mid-turn, for which Hermes fires no hook.

Hermes feeds such a message into the running turn, or queues it and can then lose or repeat it. An
adapter has one handler for them, so ours goes in front of Hermes' own and hands on what passes.
"""

import contextlib
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from . import internals
from .declaration import Json
from .hosted_plugin import HostedPlugin
from .internals import BusyHandler
from .profiles import differs


async def _transcripts(event: Any, gateway: Any) -> list[str]:
    with contextlib.suppress(Exception):
        if internals.is_authorised(gateway, event.source):
            return await internals.transcripts(gateway, event)
    return []


def put_in_front(
    wrap: Callable[[BusyHandler, Any, Any], BusyHandler], event: Any, gateway: Any
) -> None:
    """Wraps the handler of the adapter that `event` came through, once."""
    with contextlib.suppress(Exception):
        adapter = internals.receiving_adapter(gateway, event.source)
        handler = internals.busy_handler(adapter)
        # Kept on the handler, because Hermes can give an adapter a new one.
        watchers = getattr(handler, "watchers", ())
        if handler and wrap not in watchers:
            ours = wrap(handler, adapter, gateway)
            vars(ours)["watchers"] = (*watchers, wrap)
            adapter.set_busy_session_handler(ours)


class MidTurn:
    def __init__(self, plugin: HostedPlugin, decide: Callable[..., Awaitable[Any]]) -> None:
        self._home = plugin.home
        self._decide = decide
        self._is_loaded = True
        if hasattr(plugin.ctx, "on_unload"):
            plugin.ctx.on_unload(self._retire)

    def _retire(self) -> None:
        self._is_loaded = False

    def watch(self, event: Any, gateway: Any) -> None:
        """Call it with each dispatched message: one of those starts the turn."""
        put_in_front(self._in_front_of, event, gateway)

    def _is_ours(self, event: Any, gateway: Any) -> bool:
        """Several profiles can share one bot, and then each has a handler here."""
        if not self._is_loaded or getattr(event, "internal", False):
            return False
        return not internals.multiplexes(gateway) or not (
            getattr(event.source, "profile_route_rejected", False)
            or differs(internals.home_of_message(gateway, event.source), self._home)
        )

    async def _verdict(self, event: Any, gateway: Any) -> Json:
        with contextlib.suppress(Exception):
            if self._is_ours(event, gateway):
                # Hermes enters the profile's scope only inside its own handler.
                with internals.profile_scope(gateway, self._home):
                    ask = partial(self._decide, event=event, gateway=gateway, mid_turn=True)
                    verdict = await ask()
                    if not verdict and (transcripts := await _transcripts(event, gateway)):
                        verdict = await ask(transcripts=transcripts)
                    return verdict or {}
        return {}

    def _in_front_of(self, handler: BusyHandler, adapter: Any, gateway: Any) -> BusyHandler:
        async def handle(event: Any, session_key: str) -> bool:
            verdict = await self._verdict(event, gateway)
            if verdict.get("action") == "skip":
                return True
            if verdict.get("action") == "rewrite":
                event.text = verdict["text"]
            if internals.is_busy(adapter, session_key):
                return await handler(event, session_key)
            # The turn ended while we waited, and nothing would take this off its queue.
            await adapter.handle_message(event)
            return True

        return handle
