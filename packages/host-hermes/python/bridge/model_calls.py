"""The middleware around each of the main loop's model calls."""

import contextlib
import time
from typing import Any

from . import callers, model_replies, tools
from .call_reports import CallReports
from .decisions import Decider
from .declaration import Json
from .home_bridge import HomeBridge
from .hosted_plugin import HostedPlugin
from .observers import Callback, observer

HOOK = "llm_execution"
# Hermes delivers nothing for a cron job that answers so.
_SILENCE = "[SILENT]"


class CallAllowedError(Exception):
    """A plugin host is given no `next_call`. Hermes makes the call itself if a middleware fails."""


def model_call_middleware(
    bridge: HomeBridge, plugin: HostedPlugin, reports: CallReports
) -> Callback:
    watch = observer(bridge, plugin, HOOK, set())
    decide = Decider(bridge, plugin, HOOK).callback()
    refusals: dict[object, str] = {}

    def is_old_news(call: Json, verdict: Json) -> bool:
        """A cron job posts its reply on every run, but one refusal is enough."""
        if call.get("platform") != "cron":
            return False
        job = callers.of_payload(call.get).get("job_id")
        earlier, refusals[job] = refusals.get(job), verdict["message"]
        return bool(verdict.get("isRepeat", earlier == verdict["message"]))

    def around_model_call(*, next_call: Any, **call: Any) -> object:
        request_id, started_at = call.get("api_request_id"), time.time()
        with contextlib.suppress(ValueError):
            bridge.stand_ins.remove(request_id)
        reports.before_call(call)
        watch(**call, started_at=started_at)
        verdict = decide(**call, started_at=started_at)
        if isinstance(verdict, dict):
            bridge.stand_ins.append(request_id)
            text = _SILENCE if is_old_news(call, verdict) else verdict["message"]
            return model_replies.stand_in(text, call.get("api_mode"), call.get("model"))
        if refusals:
            refusals.pop(callers.of_payload(call.get).get("job_id"), None)
        if not callable(next_call):
            raise CallAllowedError("the plugin allows this call; nothing is wrong")
        response = next_call(tools.offered_in(call, plugin))
        reports.after_call(call, started_at, response)
        return response

    return around_model_call
