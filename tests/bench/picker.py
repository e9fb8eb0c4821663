"""Prints the models in Hermes' picker as the events that the bridge would send for them."""

import json
import sys
from importlib import import_module
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2] / "packages" / "host-hermes" / "python"))
estimated_usd = import_module("bridge.call_costs").estimated_usd
import_module("agent.usage_pricing")
catalogue = import_module("hermes_cli.models")
registry = import_module("hermes_cli.auth").PROVIDER_REGISTRY

picker = {
    **catalogue._PROVIDER_MODELS,
    "openrouter": [model for model, _ in catalogue.OPENROUTER_MODELS],
}
events = [
    {
        "provider": provider,
        "base_url": getattr(registry.get(provider), "inference_base_url", ""),
        "model": model,
        "usage": {"input_tokens": 1000, "output_tokens": 100},
    }
    for provider, models in picker.items()
    for model in models
]
print(json.dumps([event | {"estimated_usd": estimated_usd(event.get)} for event in events]))
