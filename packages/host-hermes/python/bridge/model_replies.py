"""A provider's reply in each of Hermes' API modes: making a stand-in, and reading a real one."""

import contextlib
from dataclasses import asdict, make_dataclass
from typing import Any

from . import modules
from .declaration import Json

_UNREPORTED_REASONS = ("length", "content_filter")


def _record(**fields: object) -> object:
    """Hermes reads attributes, and only a dataclass keeps them on the way out of a plugin host."""
    return make_dataclass("StandIn", fields)(**fields)


def stand_in(text: str, api_mode: object, model: object) -> object:
    """What Hermes takes for the model's final answer."""
    body: Json
    if api_mode == "anthropic_messages":
        body = {"stop_reason": "end_turn", "content": [_record(type="text", text=text)]}
    elif api_mode == "codex_responses":
        content = [_record(type="output_text", text=text)]
        item = _record(type="message", role="assistant", status="completed", content=content)
        body = {"status": "completed", "output": [item]}
    else:
        message = _record(role="assistant", content=text, tool_calls=None)
        body = {"choices": [_record(finish_reason="stop", message=message)]}
    return _record(model=model, usage=None, **body)


def _normalised(response: Any, api_mode: object) -> Any:
    with contextlib.suppress(Exception):
        return modules.load("agent.transports").get_transport(api_mode).normalize_response(response)
    return None


def is_cut_short(response: Any, api_mode: object) -> bool:
    """Whether it is truncated or refused, so that Hermes may fire no post_api_request."""
    reason = getattr(_normalised(response, api_mode), "finish_reason", None)
    return reason in _UNREPORTED_REASONS or getattr(response, "status", None) == "incomplete"


def _usage(response: Any, call: Json) -> Json | None:
    if not getattr(response, "usage", None):
        return None
    usage = modules.load("agent.usage_pricing").normalize_usage(
        response.usage, provider=call.get("provider"), api_mode=call.get("api_mode")
    )
    counts = {name: count for name, count in asdict(usage).items() if name != "raw_usage"}
    return counts | {"prompt_tokens": usage.prompt_tokens, "total_tokens": usage.total_tokens}


def as_post_api_request(response: Any, call: Json) -> Json:
    """The hook's payload, from the reply and what the middleware knew of its call."""
    message = _normalised(response, call.get("api_mode"))
    content = getattr(message, "content", None)
    summary = {"finish_reason": getattr(message, "finish_reason", None)}
    summary["usage"] = _usage(response, call)
    model = getattr(response, "model", None)
    return {
        **call,
        **summary,
        "api_duration": call["ended_at"] - call["started_at"],
        "response_model": model,
        "response": {"model": model, **summary, "assistant_message": message},
        "assistant_message": message,
        "assistant_content_chars": len(content) if isinstance(content, str) else 0,
        "assistant_tool_call_count": len(getattr(message, "tool_calls", None) or ()),
    }
