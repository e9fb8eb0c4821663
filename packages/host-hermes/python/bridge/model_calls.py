"""The middleware around each of the main loop's model calls."""

import contextlib
import time
from typing import Any

from . import model_replies, tools
from .call_reports import CallReports
from .decisions import Decider
from .home_bridge import HomeBridge
from .hosted_plugin import HostedPlugin
from .observers import Callback, observer

HOOK = "llm_execution"


class CallAllowedError(Exception):
    """A plugin host is given no `next_call`. Hermes makes the call itself if a middleware fails."""


def model_call_middleware(
    bridge: HomeBridge, plugin: HostedPlugin, reports: CallReports
) -> Callback:
    watch = observer(bridge, plugin, HOOK, set())
    decide = Decider(bridge, plugin, HOOK).callback()

    def around_model_call(*, next_call: Any, **call: Any) -> object:
        request_id, started_at = call.get("api_request_id"), time.time()
        with contextlib.suppress(ValueError):
            bridge.stand_ins.remove(request_id)
        reports.before_call(call)
        watch(**call, started_at=started_at)
        verdict = decide(**call, started_at=started_at)
        if isinstance(verdict, dict):
            bridge.stand_ins.append(request_id)
            return model_replies.stand_in(
                verdict["message"], call.get("api_mode"), call.get("model")
            )
        if not callable(next_call):
            raise CallAllowedError("the plugin allows this call; nothing is wrong")
        response = next_call(tools.offered_in(call, plugin))
        reports.after_call(call, started_at, response)
        return response

    return around_model_call
