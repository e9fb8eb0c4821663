"""Names the tokens and the calls that Hermes is known not to report."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from . import hermes, internals, modules


@cache
def _never_mentions(file: str, word: str) -> bool:
    try:
        return word.encode() not in Path(file).read_bytes()
    except OSError:
        return False


def _ignores(adapter: str, count: str) -> bool:
    """Whether that adapter is in use, and takes no notice of one of the provider's counts."""
    file = modules.imported(adapter, "__file__")
    return isinstance(file, str) and _never_mentions(file, count)


@cache
def _hides_side_calls() -> bool:
    hooks = hermes.hooks()
    return hooks is not None and "post_auxiliary_call" not in hooks


def of_call(get: Callable[[str], Any]) -> str | None:
    address, usage = str(get("base_url") or ""), get("usage")
    is_gemini = "generativelanguage.googleapis.com" in address and "/openai" not in address
    is_bedrock = get("api_mode") == "bedrock_converse"
    is_anthropic = get("provider") == "anthropic" or get("api_mode") == "anthropic_messages"
    left_out = []
    if is_gemini and _ignores("agent.gemini_native_adapter", "thoughtsTokenCount"):
        left_out.append("Gemini's thinking tokens")
    if is_bedrock and _ignores("agent.bedrock_adapter", "cacheReadInputTokens"):
        left_out.append("Bedrock's cached tokens")
    if (
        is_anthropic
        and get("aux_task")
        and isinstance(usage, dict)
        and not any(count for name, count in usage.items() if name.endswith("_tokens"))
    ):
        left_out.append("Anthropic side calls")
    if _hides_side_calls():
        left_out.append("background reviews or plugins' own calls")
    return ", ".join(left_out) or None


def of_turn(get: Callable[[str], Any]) -> str | None:
    """For the hook that starts a turn, or the one that ends it, which alone has `completed`."""
    if get("completed") is None:
        is_handed_over = internals.api_mode_of_turn() == "codex_app_server"
        return "turns that the Codex app server ran" if is_handed_over else None
    reason = str(get("turn_exit_reason") or internals.exit_reason_of_turn())
    is_summed_up = reason.startswith("max_iterations_reached")
    return "the summary after the iteration limit" if is_summed_up else None
