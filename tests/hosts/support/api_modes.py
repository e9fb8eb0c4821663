"""Runs a real AIAgent in each API mode, with a scripted provider in place of the network.

Prints, by mode, how often the provider was asked and the turn's answer.
"""

import json
import sys
from types import SimpleNamespace as Record

from hermes_cli.plugins import discover_plugins
from run_agent import AIAgent


def reply(mode: str, is_truncated: bool) -> object:
    """An answer of 7 output tokens."""
    usage = Record(input_tokens=20, output_tokens=7, prompt_tokens=20, completion_tokens=7)
    if mode == "anthropic_messages":
        reason = "max_tokens" if is_truncated else "end_turn"
        body = {"stop_reason": reason, "content": [Record(type="text", text="Half")]}
    elif mode == "codex_responses":
        status = "incomplete" if is_truncated else "completed"
        content = [Record(type="output_text", text="Half")]
        body = {
            "status": status,
            "incomplete_details": {"reason": "max_output_tokens"},
            "output": [Record(type="message", role="assistant", status=status, content=content)],
        }
    else:
        message = Record(role="assistant", content="Half", tool_calls=None)
        reason = "length" if is_truncated else "stop"
        body = {"choices": [Record(finish_reason=reason, message=message)]}
    return Record(model="m", usage=usage, **body)


def run(mode: str) -> dict[str, object]:
    agent = AIAgent(
        base_url=sys.argv[1],
        api_key="mock",
        provider="custom",
        model="mock-model",
        session_id=mode,
        enabled_toolsets=[],
        quiet_mode=True,
        skip_memory=True,
        skip_context_files=True,
    )
    agent.api_mode = mode
    asked = []

    def provider(request: object, **_: object) -> object:
        asked.append(request)
        return reply(mode, is_truncated=len(asked) == 1)

    agent._interruptible_api_call = agent._interruptible_streaming_api_call = provider
    answer = agent.run_conversation("Hello")["final_response"]
    return {"asked": len(asked), "answer": answer}


discover_plugins()
print(json.dumps({mode: run(mode) for mode in sys.argv[2:]}))
