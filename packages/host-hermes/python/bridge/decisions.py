"""Callbacks that wait for a plugin's verdict, up to its deadline, and never raise."""

import asyncio
import contextlib
import time
from contextvars import Context, copy_context
from typing import Any

from . import callers, gate, hermes, internals, joiners, origin
from .declaration import Json
from .home_bridge import HomeBridge
from .hosted_plugin import DECISION, HostedPlugin
from .mid_turn import MidTurn
from .observers import Callback, is_from_stranger
from .profiles import is_another_profiles
from .queue_items import Call
from .unchecked_calls import UncheckedCalls

# Hermes calls every plugin but acts on the first answer. These name what is being decided.
_SUBJECTS = {
    "pre_gateway_dispatch": "event",
    "post_gateway_admission": "source",
    "transform_llm_output": "response_text",
}
# Every chat waits while the event loop is held, whatever deadline a plugin asked for.
_LOOP_SECONDS = 3
_AWAITED_HOOKS = ("pre_gateway_dispatch", "post_gateway_admission")


class Decider:
    def __init__(self, bridge: HomeBridge, plugin: HostedPlugin, hook: str) -> None:
        self._bridge = bridge
        self._plugin = plugin
        self._hook = hook
        self._mid_turn: MidTurn | None = None
        self._reads_mid_turn = False
        self._unchecked = UncheckedCalls(plugin) if hook == "llm_execution" else None
        self._subscribe()

    def _subscribe(self) -> bool:
        """Follows the plugin's current version. False if that no longer decides this hook."""
        reader = self._plugin.readers.get(DECISION + self._hook)
        if reader is None:
            return False
        subscription, self._pick = reader
        self._tools = subscription.get("tools")
        self._gate = subscription.get("gate")
        self._only_with = subscription.get("onlyWith")
        self._seconds = subscription.get("deadlineMs", 3000) / 1000
        self._reads_mid_turn = any(field["path"] == "mid_turn" for field in subscription["fields"])
        return True

    def callback(self) -> Callback:
        def decide(**kwargs: Any) -> object:
            call = None
            with contextlib.suppress(Exception):
                holds_loop = hermes.on_event_loop()
                call = self._ask(kwargs, holds_loop)
                if call is None:
                    return None
                call.future.result(
                    min(self._seconds, _LOOP_SECONDS) if holds_loop else self._seconds
                )
            return self._conclude(call, kwargs)

        async def decide_patiently(**kwargs: Any) -> object:
            call = None
            try:
                with contextlib.suppress(Exception):
                    call = self._ask(kwargs, holds_loop=False)
                    if call is None:
                        return None
                    async with asyncio.timeout(self._seconds):
                        await asyncio.wrap_future(call.future)
            except asyncio.CancelledError:
                self._acknowledge(call, counted=False)
                raise
            return self._conclude(call, kwargs)

        if self._reads_mid_turn:
            self._mid_turn = MidTurn(self._plugin, decide_patiently)
        is_awaited = self._hook in _AWAITED_HOOKS and hermes.awaits_dispatch_hooks()
        return decide_patiently if is_awaited else decide

    def _gate_rules(self) -> list[Json]:
        return gate.rules_of(self._gate, self._plugin.settings()) if self._gate else []

    def _gate_holds_all(self) -> bool:
        has_rules = self._gate is None or "rules" in self._gate or "setting" in self._gate
        return self._hook != "pre_tool_call" and not has_rules

    def _concerns(self, kwargs: Json) -> bool:
        if is_another_profiles(self._plugin, kwargs.get("event")):
            return False
        if not self._plugin.is_on(self._only_with):
            return False
        if self._tools is None and (self._gate is None or self._gate_holds_all()):
            return not is_from_stranger(self._hook, kwargs) and not self._is_claimed(kwargs)
        tool = kwargs.get("tool_name")
        return tool in (self._tools or ()) or any(
            gate.names_tool(rule, tool) for rule in self._gate_rules()
        )

    def _subject(self, kwargs: Json) -> object:
        return kwargs.get(_SUBJECTS.get(self._hook, ""))

    def _is_claimed(self, kwargs: Json) -> bool:
        """Whether an earlier plugin has answered this very call, so that ours could not count."""
        subject = self._subject(kwargs)
        for claim in self._bridge.claims.copy():
            if claim[1] is subject:
                if claim[0] != self._plugin.name:
                    return True
                # Our own claim: Python reused the object for a new call.
                self._bridge.claims.remove(claim)
        return False

    def _origin(self, kwargs: Json, context: Context) -> Json:
        if self._hook == "pre_llm_call":
            origin.note_sender(kwargs)
        found = origin.of_payload(self._hook, kwargs) or origin.of_context(
            context, kwargs.get("session_id"), kwargs.get("platform")
        )
        if self._hook not in joiners.HOOKS:
            return found
        return joiners.marked(found | callers.user_of(kwargs.get("session_id")))

    def _ask(self, kwargs: Json, holds_loop: bool) -> Call | None:
        if self._mid_turn:
            self._mid_turn.watch(kwargs.get("event"), kwargs.get("gateway"))
        if not self._subscribe() or not self._concerns(kwargs):
            return None
        context = copy_context()
        now = self._plugin.last_fired[self._hook] = time.time()
        frame = {
            "method": "decide",
            "hook": self._hook,
            "at": now,
            "monotonic": time.monotonic(),
            "payload": self._pick(kwargs),
            "origin": self._origin(kwargs, context),
            "blocksSending": holds_loop,
        }
        call = Call(self._plugin, frame, context, deadline_seconds=self._seconds)
        self._bridge.call(call)
        return call

    def _acknowledge(self, call: Call | None, counted: bool) -> None:
        # Otherwise these would pile up for as long as Node is down.
        if call and call.was_sent:
            passed = counted and call.future.result() is None
            self._bridge.post(
                {"t": "counted", "id": call.id, "counted": counted}, urgent=not passed
            )

    def _conclude(self, call: Call | None, kwargs: Json) -> object:
        with contextlib.suppress(Exception):
            is_late = call is not None and call.future.cancel()
            answered = call is not None and not is_late and call.future.exception() is None
            self._acknowledge(call, answered)
            if call and answered:
                if self._unchecked:
                    self._unchecked.note_answer(call, passed=call.future.result() is None)
                return self._apply(call.future.result(), kwargs)
            if call and is_late:
                self._plugin.note_error(self._hook, "no verdict by the deadline")
                self._bridge.note_timeout(call)
        return self._without_an_answer(kwargs)

    def _apply(self, verdict: Any, kwargs: Json) -> object:
        subject = self._subject(kwargs)
        if verdict and subject is not None:
            self._bridge.claims.append((self._plugin.name, subject))
        if (
            self._hook == "pre_tool_call"
            and verdict
            and verdict["action"] == "modify"
            and internals.ignores_modify()
        ):
            # The tool is given this same dictionary.
            kwargs["args"].update(verdict["args"])
        return verdict

    def _without_an_answer(self, kwargs: Json) -> object:
        tool, args = kwargs.get("tool_name"), kwargs.get("args")
        holds = self._gate_holds_all() or any(
            gate.matches(rule, tool, args) for rule in self._gate_rules()
        )
        if self._gate and holds and self._plugin.is_on(self._gate.get("onlyWith")):
            message = self._gate["message"]
            is_text = self._hook == "transform_tool_result"
            return message if is_text else {"action": "block", "message": message}
        if self._unchecked:
            self._unchecked.note_unchecked()
        return None
