"""Loads a home's plugins with Hermes' own loader and times them. JSON lines in and out."""

import asyncio
import contextlib
import contextvars
import inspect
import itertools
import json
import sys
import threading
import time
from types import SimpleNamespace

import baseline
from hermes_cli import plugins

# A gateway has imported Hermes' package manager by the time that the bridge asks it for Node.
with contextlib.suppress(ImportError):
    from pm import installed_package  # noqa: F401

plugins.discover_plugins()
loop = asyncio.new_event_loop()
threading.Thread(target=loop.run_forever, daemon=True).start()
numbers = itertools.count(1)
clock = time.perf_counter

IDS = {
    "session_id": "20260101_120000_abcdef12",
    "turn_id": "turn-1",
    "model": "mock-model",
    "provider": "custom",
}
USAGE = {
    "input_tokens": 900,
    "output_tokens": 40,
    "cache_read_tokens": 0,
    "cache_write_tokens": 0,
    "reasoning_tokens": 0,
}
OBSERVED = {
    "stop": (
        "stop-ledger",
        "agent_loop_stopped",
        baseline.on_stop,
        {
            "session_key": "agent:main:telegram:dm:1001",
            "platform": "telegram",
            "reason": "Stop requested",
            "invalidation_reason": "stop_command",
        },
    ),
    "aux": (
        "aux-ledger",
        "post_auxiliary_call",
        baseline.on_auxiliary_call,
        {
            **IDS,
            "aux_task": "title_generation",
            "response_model": "mock-model",
            "retry_count": 0,
            "streaming": False,
            "api_duration": 0.8,
            "ended_at": time.time(),
            "usage": USAGE,
        },
    ),
    "delta": (
        "stream-speed",
        "on_stream_delta",
        baseline.on_stream_delta,
        {**IDS, "iteration": 1, "surface": "telegram", "delta": "word ", "kind": "text"},
    ),
}
REPORTS = {"stop-log": baseline.stop_report, "aux": baseline.aux_report}


def callbacks(hook):
    return list(plugins.iter_hook_callbacks(hook))


def owner_of(callback):
    enqueue = inspect.getclosurevars(callback).nonlocals["enqueue"]
    return inspect.getclosurevars(enqueue).nonlocals["plugin"].name


def on_loop(coroutine):
    return asyncio.run_coroutine_threadsafe(coroutine, loop).result()


def observe(kind, ours, calls, pause):
    """Seconds for each call, on the calling thread."""
    plugin, hook, theirs, event = OBSERVED[kind]
    (callback,) = [each for each in callbacks(hook) if owner_of(each) == plugin]
    callback = callback if ours else theirs
    times = []
    for _ in range(calls):
        start = clock()
        callback(**event)
        times.append(clock() - start)
        if pause:
            time.sleep(pause)
    return times


def command(name, args=""):
    start = clock()
    reply = on_loop(plugins.get_plugin_command_handler(name)(args))
    return {"seconds": clock() - start, "reply": reply}


def baseline_report(name):
    start = clock()
    reply = REPORTS[name]()
    return {"seconds": clock() - start, "reply": reply}


def turn_events():
    number = next(numbers)
    text = "Please summarise what we decided about the release yesterday."
    source = SimpleNamespace(platform="telegram", chat_id="1001", chat_type="dm", user_id="1001")
    message = SimpleNamespace(
        text=text, message_type="text", message_id=str(number * 2), source=source
    )
    gateway = SimpleNamespace(_is_user_authorized=lambda _: True)
    turn = {**IDS, "turn_id": f"turn-{number}", "platform": "telegram", "user_message": text}
    question = {"questions": [{"question": "Ship on Friday?", "choices": ["Yes", "No"]}]}
    return [
        ("pre_gateway_dispatch", {"event": message, "gateway": gateway}),
        ("pre_llm_call", {**turn, "sender_id": "1001"}),
        ("pre_tool_call", {**turn, "tool_name": "clarify", "args": question}),
        ("transform_llm_output", {**turn, "response_text": "We ship on Friday."}),
        ("post_llm_call", {**turn, "assistant_response": "We ship on Friday."}),
        ("on_session_end", {**turn, "completed": True}),
    ]


async def fire(hook, event):
    """Seconds for each plugin's callback."""
    times = []
    for callback in callbacks(hook):
        start = clock()
        result = callback(**event)
        if inspect.isawaitable(result):
            await result
        times.append(clock() - start)
    return times


def turns(count, during=None):
    """Seconds for each hook of `count` turns, or of as many as fit while a command runs."""
    for name, value in {"PLATFORM": "telegram", "CHAT_ID": "1001", "USER_ID": "1001"}.items():
        contextvars.ContextVar(f"HERMES_SESSION_{name}").set(value)
    report = during and asyncio.run_coroutine_threadsafe(
        plugins.get_plugin_command_handler(during)("all"), loop
    )
    times = {}

    async def run():
        for _ in range(count):
            for hook, event in turn_events():
                each = await fire(hook, event)
                times.setdefault(hook, []).append(sum(each))
                times.setdefault(f"{hook} slowest", []).append(max(each))
                await asyncio.sleep(0.005)
            if report and report.done():
                return

    asyncio.run(run())
    if report:
        report.result()
    return times


def fire_everything():
    """Makes Node import every plugin."""
    for name in plugins.get_plugin_commands():
        command(name, "help")
    turns(1)


ACTIONS = {
    each.__name__: each for each in (observe, command, baseline_report, turns, fire_everything)
}
print("{}", flush=True)
for line in sys.stdin:
    request = json.loads(line)
    result = contextvars.copy_context().run(ACTIONS[request.pop("action")], **request)
    print(json.dumps(result), flush=True)
