"""What Node may ask of Hermes on a plugin's behalf."""

import contextlib
import json
from collections.abc import Callable

from . import access, callers, configuration, hermes, internals, modules, profiles, sending
from .declaration import Json
from .errors import ServiceError
from .hosted_plugin import HostedPlugin

_SKILL_TOOLS = {"skill_view": "tools.skills_tool", "skill_manage": "tools.skill_manager_tool"}
# The runtime itself asks these, to find the owners and to tell them of a problem.
_ALWAYS_ALLOWED = ("access", "notice")


def _send(plugin: HostedPlugin, params: Json) -> Json:
    return sending.send(plugin.home, params)


def _model(plugin: HostedPlugin, params: Json) -> str:
    llm = plugin.ctx.llm
    options = {
        "max_tokens": params.get("maxTokens"),
        "temperature": params.get("temperature"),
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
        return {**hermes.skill_folders(), "guards": configuration.skill_guards()}
    if params["tool"] == "validate":
        return {"error": internals.header_fault(params["args"]["content"])}
    if params["tool"] not in _SKILL_TOOLS:
        raise ServiceError("refused", f"{params['tool']} is not a skill tool")
    # Older gateways register their tools only when the first turn imports them.
    with contextlib.suppress(ImportError):
        modules.load(_SKILL_TOOLS[params["tool"]])
    return json.loads(plugin.ctx.dispatch_tool(params["tool"], params["args"]))


_SERVICES: dict[str, Callable[[HostedPlugin, Json], object]] = {
    "send": _send,
    "notice": _send,
    "access": lambda plugin, _: access.describe(plugin.home),
    "profiles": lambda plugin, _: profiles.describe_all(plugin),
    "model": _model,
    "skills": _skills,
}


def serve(plugin: HostedPlugin, request: Json) -> Json:
    """Blocks, and can fire hooks, so give each request a thread of its own."""
    try:
        if request["method"] not in (*_ALWAYS_ALLOWED, *plugin.manifest["needs"]):
            raise ServiceError("refused", f"add {request['method']} to the plugin's needs")
        hermes.forget_inherited_interrupt()
        with callers.calling_for(plugin.name):
            outcome = {"value": _SERVICES[request["method"]](plugin, request["params"])}
    except (Exception, SystemExit) as error:
        code = error.code if isinstance(error, ServiceError) else "failed"
        outcome = {"error": {"code": code, "message": str(error) or type(error).__name__}}
    return {"t": "result", "id": request["id"], **outcome}
