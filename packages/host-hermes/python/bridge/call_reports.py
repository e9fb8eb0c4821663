"""Gives a plugin one post_api_request for each reply of a provider, and none for a stand-in."""

import time
from collections import deque
from typing import Any

from . import call_costs, model_replies
from .declaration import Json
from .hosted_plugin import HostedPlugin
from .observers import Callback

HOOK = "post_api_request"
_MOST_TURNS = 256


class CallReports:
    """A turn's calls follow one another, so the hook is always about its turn's latest reply."""

    def __init__(self, plugin: HostedPlugin, report: Callback, stand_ins: deque[object]) -> None:
        self._plugin = plugin
        self._report = report
        self._stand_ins = stand_ins
        # By turn: the reply that awaits Hermes' hook, or None if it was reported here.
        self._latest: dict[object, tuple[Any, Json] | None] = {}

    def on_hook(self, **kwargs: Any) -> None:
        latest = self._latest.pop(kwargs.get("turn_id"), (None, {}))
        is_stand_in = not kwargs.get("usage") and kwargs.get("api_request_id") in self._stand_ins
        if latest is not None and not is_stand_in:
            self._report(**{"cost_usd": latest[1].get("cost_usd"), **kwargs})

    def before_call(self, call: Json) -> None:
        """Hermes also asks again, with no hook, after a reply that it finds empty or outdated."""
        passed_over = self._latest.pop(call.get("turn_id"), None)
        if passed_over and getattr(passed_over[0], "usage", None):
            self._report_reply(*passed_over)

    def after_call(self, call: Json, started_at: float, response: object) -> None:
        if HOOK not in self._plugin.readers or call.get("api_request_id") in self._stand_ins:
            return
        request = call.get("request") or {}
        facts = {name: value for name, value in call.items() if isinstance(value, str | int)} | {
            "started_at": started_at,
            "ended_at": time.time(),
            "cost_usd": call_costs.reported_usd(response),
            "message_count": len(request.get("messages") or request.get("input") or ()),
        }
        is_cut_short = model_replies.is_cut_short(response, call.get("api_mode"))
        self._latest[call.get("turn_id")] = None if is_cut_short else (response, facts)
        for oldest in list(self._latest)[:-_MOST_TURNS]:
            self._latest.pop(oldest, None)
        if is_cut_short:
            self._report_reply(response, facts)

    def _report_reply(self, response: object, facts: Json) -> None:
        try:
            self._report(**model_replies.as_post_api_request(response, facts))
        except Exception as error:
            self._plugin.losses.dropped += 1
            self._plugin.note_error(HOOK, f"a reply could not be read ({type(error).__name__})")
