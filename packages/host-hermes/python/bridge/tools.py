"""Offers a plugin's tools to the agent. A handler always answers, and never raises."""

import json
import time
from concurrent.futures import wait
from contextvars import copy_context
from typing import Any

from . import callers, hermes, joiners
from .declaration import Json, Tool
from .home_bridge import HomeBridge
from .hosted_plugin import HostedPlugin
from .profiles import is_another_profiles
from .queue_items import Call

# Node keeps the deadline itself, but may first have to start.
_SPARE_SECONDS = 5
_STOP_CHECK_SECONDS = 0.1


def _error(message: str) -> str:
    return json.dumps({"error": message})


def _answer(bridge: HomeBridge, call: Call, tool: Tool) -> str:
    name, seconds = tool["name"], tool["deadlineMs"] / 1000
    give_up_at = time.monotonic() + seconds + _SPARE_SECONDS
    bridge.call(call)
    while not wait([call.future], _STOP_CHECK_SECONDS).done:
        is_stopped = hermes.is_interrupted()
        if (is_stopped or time.monotonic() > give_up_at) and call.future.cancel():
            bridge.post({"t": "cancel", "id": call.id})
            if is_stopped:
                return _error("The turn was stopped.")
            late = f"it gave no answer within {seconds:g} s, and may or may not have acted"
            call.plugin.note_error(f"the tool {name}", late)
            return _error(f"{name} failed: {late}")
    if failure := call.future.exception():
        outcome = "It may or may not have acted" if call.was_sent else "It did not run"
        return _error(f"{name} is not working: {str(failure)[:300]}. {outcome}; tell the user.")
    return str(call.future.result())


def registration(bridge: HomeBridge, plugin: HostedPlugin, tool: Tool) -> Json:
    """The arguments of `ctx.register_tool` that follow the name."""

    def handle(args: object, **kwargs: Any) -> str:
        if is_another_profiles(plugin):
            return _error(f"{tool['name']} belongs to another profile. Go on without it.")
        caller = joiners.marked(callers.origin_of(kwargs.get("session_id"), kwargs.get("task_id")))
        if caller.get("is_joined"):
            # The model may be calling it on anyone's word.
            caller.pop("user_id", None)
        frame = {
            "method": "tool",
            "name": tool["name"],
            "args": args,
            "at": time.time(),
            "monotonic": time.monotonic(),
            "origin": caller,
        }
        return _answer(bridge, Call(plugin, frame, copy_context()), tool)

    return {
        "toolset": plugin.name,
        "schema": {"description": tool["description"], "parameters": tool["parameters"]},
        "handler": handle,
        "description": tool["description"],
    }


def offered_in(call: Json, plugin: HostedPlugin) -> object:
    """The model request, less the tools that Node would refuse in a webhook's session.

    Hermes' own `check_fn` cannot hide them, since it keeps one answer for all sessions.
    """
    request: Json = call["request"]
    hidden = [tool["name"] for tool in plugin.offered_tools if not tool["webhooks"]]
    if not hidden or not isinstance(request.get("tools"), list):
        return request
    caller = callers.origin_of(call.get("session_id"), call.get("task_id"))
    if not caller.get("platform", "").endswith("webhook"):
        return request
    kept = [it for it in request["tools"] if it.get("function", it).get("name") not in hidden]
    # A provider can refuse an empty list.
    return request | {"tools": kept} if kept else request
