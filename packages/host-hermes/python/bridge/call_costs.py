"""What a model call cost, by its provider's word or Hermes' prices. Nothing here goes online."""

from collections.abc import Callable
from typing import Any

from . import internals

_KINDS = ("input", "output", "cache_read", "cache_write")


def _member(source: object, name: str) -> Any:
    return source.get(name) if isinstance(source, dict) else getattr(source, name, None)


def reported_usd(response: object) -> float | None:
    """Hermes drops `usage.cost` from its hook, so this takes the reply itself."""
    usage = _member(response, "usage")
    cost = _member(usage, "cost")
    # Perplexity itemises it.
    cost = _member(cost, "total_cost") or cost
    if isinstance(cost, bool) or not isinstance(cost, int | float) or cost < 0:
        return None
    # With the user's own key, OpenRouter's cost is only its fee.
    upstream = _member(_member(usage, "cost_details"), "upstream_inference_cost")
    is_billed_apart = _member(usage, "is_byok") and isinstance(upstream, int | float)
    return float(cost + upstream if is_billed_apart else cost)


def estimated_usd(get: Callable[[str], Any]) -> float | None:
    """The cost of a hook's call at the rates that Hermes has in memory."""
    usage, model = get("usage"), get("model")
    if not isinstance(usage, dict) or not model:
        return None
    entry = internals.known_rates(model, get("provider"), get("base_url"))
    if entry is None:
        return None
    threshold = getattr(entry, "tier_threshold_tokens", None)
    is_long = threshold is not None and (usage.get("prompt_tokens") or 0) > threshold

    def rate(kind: str) -> Any:
        raised = getattr(entry, f"{kind}_cost_per_million_above", None) if is_long else None
        return getattr(entry, f"{kind}_cost_per_million", None) if raised is None else raised

    rates = {kind: rate(kind) for kind in _KINDS}
    # OpenRouter lists -1 for a router whose price varies.
    if rates["input"] is None or rates["output"] is None or rates["input"] < 0:
        return None
    millionths = sum(
        (usage.get(f"{kind}_tokens") or 0) * float(rates["input"] if each is None else each)
        for kind, each in rates.items()
    )
    return float(millionths / 1e6 + float(getattr(entry, "request_cost", None) or 0))
