"""What Node may ask of Hermes on a plugin's behalf."""

import asyncio
import contextlib
import importlib
import json
from collections.abc import Callable
from typing import Any

from . import hermes
from .declaration import Json
from .hosted_plugin import HostedPlugin

_SEND_SECONDS = 120
_SKILL_TOOLS = {"skill_view": "tools.skills_tool", "skill_manage": "tools.skill_manager_tool"}
_FINAL_SEND_ERRORS = ("too_long", "bad_format", "forbidden", "not_found")


class ServiceError(Exception):
    """`code` is one of the SDK's error codes."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


def _destination(runner: Any, plugin: HostedPlugin, to: Json) -> tuple[Any, str, str | None]:
    name = to["platform"]
    try:
        platform = importlib.import_module("gateway.config").Platform(name)
    except ValueError:
        raise ServiceError("refused", f"Hermes has no chat platform named {name}") from None
    adapter = hermes.adapter(runner, platform, plugin.home)
    if adapter is None:
        raise ServiceError("unavailable", f"{name} is not connected")
    if to.get("chat_id"):
        return adapter, to["chat_id"], to.get("thread_id")
    channel = getattr(getattr(adapter, "config", None), "home_channel", None)
    if channel is None:
        raise ServiceError("refused", f"{name} has no home channel; type /sethome in a chat there")
    return adapter, str(channel.chat_id), getattr(channel, "thread_id", None)


def send(plugin: HostedPlugin, params: Json) -> Json:
    runner = hermes.gateway()
    loop = hermes.gateway_loop(runner)
    if loop is None:
        raise ServiceError("unavailable", "the Hermes gateway is not running")
    adapter, chat_id, thread_id = _destination(runner, plugin, params["to"])
    metadata = {"thread_id": thread_id} if thread_id else None
    sending = adapter.send(
        chat_id, params["text"], reply_to=params.get("replyTo"), metadata=metadata
    )
    future = asyncio.run_coroutine_threadsafe(sending, loop)
    try:
        result = future.result(_SEND_SECONDS)
    except TimeoutError:
        future.cancel()
        raise ServiceError(
            "timeout", f"the message was not sent within {_SEND_SECONDS} s"
        ) from None
    if not result.success:
        is_final = getattr(result, "error_kind", None) in _FINAL_SEND_ERRORS
        raise ServiceError(
            "refused" if is_final else "unavailable", str(result.error or "sending failed")
        )
    raw = result.raw_response if isinstance(result.raw_response, dict) else {}
    ids = raw.get("message_ids") or [
        result.message_id,
        *getattr(result, "continuation_message_ids", ()),
    ]
    return {"chat_id": chat_id, "message_ids": [str(each) for each in ids if each]}


def _model(plugin: HostedPlugin, params: Json) -> str:
    llm = plugin.ctx.llm
    options = {
        "max_tokens": params.get("maxTokens"),
        "timeout": params["timeoutSeconds"],
        "purpose": params.get("purpose"),
    }
    if "jsonSchema" not in params:
        messages = [
            {"role": "system", "content": params["instructions"]},
            {"role": "user", "content": params["input"]},
        ]
        return str(llm.complete(messages, **options).text)
    try:
        result = llm.complete_structured(
            instructions=params["instructions"],
            input=[{"type": "text", "text": params["input"]}],
            json_schema=params["jsonSchema"],
            **options,
        )
    except ValueError as error:
        if "schema" not in str(error).lower():
            raise
        # Hermes' own message quotes the answer.
        raise ServiceError("invalid_reply", "the model's answer had the wrong shape") from None
    return str(result.text)


def _skills(plugin: HostedPlugin, params: Json) -> object:
    if params["tool"] == "folders":
        return hermes.skill_folders()
    if params["tool"] not in _SKILL_TOOLS:
        raise ServiceError("refused", f"{params['tool']} is not a skill tool")
    # Older gateways register their tools only when the first turn imports them.
    with contextlib.suppress(ImportError):
        importlib.import_module(_SKILL_TOOLS[params["tool"]])
    return json.loads(plugin.ctx.dispatch_tool(params["tool"], params["args"]))


_SERVICES: dict[str, Callable[[HostedPlugin, Json], object]] = {
    "send": send,
    "model": _model,
    "skills": _skills,
}


def serve(plugin: HostedPlugin, request: Json) -> Json:
    """Blocks, and can fire hooks, so give each request a thread of its own."""
    try:
        if request["method"] not in plugin.manifest["needs"]:
            raise ServiceError("refused", f"add {request['method']} to the plugin's needs")
        hermes.forget_inherited_interrupt()
        outcome = {"value": _SERVICES[request["method"]](plugin, request["params"])}
    except (Exception, SystemExit) as error:
        code = error.code if isinstance(error, ServiceError) else "failed"
        outcome = {"error": {"code": code, "message": str(error) or type(error).__name__}}
    return {"t": "result", "id": request["id"], **outcome}
