"""A small stand-in for Hermes that loads generated folders and obeys JSON lines on stdin."""

import asyncio
import contextlib
import contextvars
import enum
import importlib.util
import inspect
import json
import logging
import os
import sys
import threading
import time
import types
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

options = json.loads(sys.argv[1])
home = Path(options["home"])
hooks, commands, unloaders, sent, tool_calls = {}, {}, [], [], []
session_variables, middleware, tools = {}, {}, {}
stop_at = float("inf")
this_thread = threading.local()
loop = asyncio.new_event_loop()
threading.Thread(target=loop.run_forever, daemon=True).start()
Platform = enum.Enum("Platform", {"TELEGRAM": "telegram"})


def provide(name, **members):
    if options.get("moved") and name.split(".")[0] in ("gateway", "agent", "tools"):
        name = f"hermes_agent.{name}"
    module = sys.modules[name] = types.ModuleType(name)
    vars(module).update(members, __path__=[])


class Adapter:
    def __init__(self):
        self._active_sessions, self.outcomes = set(), []

    async def _busy_session_handler(self, event, session_key):
        self.outcomes.append(f"queued {event.text}")
        return True

    def set_busy_session_handler(self, handler):
        self._busy_session_handler = handler

    _mark_connected = _mark_disconnected = _set_fatal_error = None

    async def handle_message(self, event):
        self.outcomes.append(f"started {event.text}")

    async def send(self, chat_id, content, reply_to=None, metadata=None):
        if chat_id.startswith("fails "):
            return SimpleNamespace(success=False, error=chat_id.removeprefix("fails "))
        sent.append({"chat_id": chat_id, "text": content, **(metadata or {})})
        return SimpleNamespace(success=True, message_id=len(sent), raw_response=None)


class Gateway:
    config = SimpleNamespace(multiplex_profiles=options.get("multiplex", False))
    _gateway_loop = loop

    def __init__(self):
        self.adapters = {Platform.TELEGRAM: Adapter()}
        self.session_store = SimpleNamespace(list_sessions=list)
        self.pairing_store = SimpleNamespace(
            list_approved=lambda _: [{"user_id": each} for each in options.get("paired", [])]
        )

    def _authorization_adapter(self, platform, _profile):
        return self.adapters.get(platform)

    def _adapter_for_source(self, source):
        return self.adapters[source.platform]

    def _resolve_profile_home_for_source(self, source):
        return profile_folder(getattr(source, "profile", None) or "default")

    def _is_user_authorized(self, source):
        return source.user_id != "stranger"

    async def _transcribe_pending_audio_event_once(self, event):
        if event.text != "voice":
            return event.text, []
        self.adapters[Platform.TELEGRAM].outcomes.append("transcribed")
        return '"take"', ["take"]

    def _handle_gateway_platform_event(self, event, source):
        return [callback(**event) for callback in hooks.get("gateway_platform_event", [])]

    def _session_key_for_source(self, source):
        return f"key:{source.chat_id}"


def use_skill(name, action="view", content="", old_string="", new_string="", **_):
    file = home / "skills" / name / "SKILL.md"
    if file.exists() == (action == "create"):
        return {"success": False, "error": f"cannot {action} {name}"}
    if action != "view":
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content or file.read_text().replace(old_string, new_string))
    return {"success": True, "skill_dir": str(file.parent)}


class Context:
    def __init__(self):
        self.llm = SimpleNamespace(complete=self._complete, complete_structured=self._structured)

    def register_hook(self, name, callback):
        hooks.setdefault(name, []).append(callback)

    def register_middleware(self, kind, callback):
        middleware.setdefault(kind, []).append(callback)

    def register_tool(self, name, handler, **_):
        tools[name] = handler

    def register_command(self, name, handler, **_):
        commands[name] = handler

    def register_skill(self, *_):
        pass

    def register_cli_command(self, *_):
        pass

    def register_platform(self, *_, **__):
        pass

    def on_unload(self, callback):
        unloaders.append(callback)

    def dispatch_tool(self, name, args):
        tool_calls.append([name, args])
        return json.dumps(use_skill(**args) if options.get("skills") else {"success": True})

    def _complete(self, messages, **_):
        """Answers with the chat of the calling context, after a nested decision."""
        if getattr(this_thread, "interrupted", options.get("staleInterrupts")):
            raise InterruptedError("stream interrupted")
        nested = invoke("pre_llm_call", {"user_message": "nested"})
        chat = session_variables.get("HERMES_SESSION_CHAT_ID")
        return SimpleNamespace(
            text=options.get("answer") or json.dumps([chat and chat.get(None), nested])
        )

    def _structured(self, **_):
        return SimpleNamespace(text=options["answer"])


def read_config():
    file = home / "config.yaml"
    return json.loads(file.read_text()) if file.exists() else options.get("config", {})


def profile_folder(name):
    folder = home if name == "default" else home / "profiles" / name
    if name != "absent":
        folder.mkdir(parents=True, exist_ok=True)
    return folder


def gateway_config():
    """User 7 is the admin, unless the test says otherwise."""
    extra = options.get("telegram", {"allow_admin_from": [7]})
    settings = SimpleNamespace(enabled=True, extra=extra, home_channel=None)
    return SimpleNamespace(platforms={Platform.TELEGRAM: settings})


def slash_policy(_config, _source):
    listed = options.get("userCommands")
    return SimpleNamespace(
        user_allowed_commands=listed or [],
        can_run=lambda user, name: listed is None or user == "7" or name in listed,
    )


for member in options.get("without", []):
    if hasattr(Gateway, member):
        delattr(Gateway, member)
gateway = Gateway() if options.get("gateway", True) else None
scoped_home = contextvars.ContextVar("scoped_home", default=None)
provide(
    "hermes_constants",
    get_hermes_home=lambda: home,
    get_hermes_home_override=scoped_home.get,
    set_hermes_home_override=scoped_home.set,
)
provide("hermes_cli.profiles", get_profile_dir=profile_folder)
provide("hermes_cli", __version__="0.0.0")
provide("hermes_cli.plugins", VALID_HOOKS=set(options["hooks"]))
provide("hermes_cli.config", load_config_readonly=read_config)
provide(
    "tools.interrupt",
    set_interrupt=lambda active: setattr(this_thread, "interrupted", active),
    is_interrupted=lambda: time.monotonic() > stop_at,
)
provide("toolsets", TOOLSETS={"terminal": {"tools": ["terminal"]}})
provide("tools.registry", registry=SimpleNamespace(get_toolset_for_tool=lambda _: None))
provide("gateway")
provide("gateway.config", Platform=Platform, load_gateway_config=gateway_config)
provide("gateway.slash_access", policy_for_source=slash_policy)
# A test of secrets brings its own.
if importlib.util.find_spec("agent") is None:
    provide(
        "agent.secret_scope",
        get_secret=os.environ.get,
        build_profile_secret_scope=lambda _: {},
        set_secret_scope=lambda _: None,
    )
provide(
    "gateway.run",
    GatewayRunner=Gateway,
    start_gateway=None,
    _profile_runtime_scope=contextlib.nullcontext,
    **(
        {}
        if "_gateway_runner_ref" in options.get("without", [])
        else {"_gateway_runner_ref": lambda: gateway}
    ),
)
if options.get("awaits"):
    sys.modules["hermes_cli.plugins"].ainvoke_hook = object()


def load():
    for folder in sorted((home / "plugins").iterdir()):
        name = f"plugin_{folder.name.replace('-', '_')}"
        for loaded in [each for each in sys.modules if each.split(".")[0] == name]:
            del sys.modules[loaded]
        spec = importlib.util.spec_from_file_location(name, folder / "__init__.py")
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        module.register(Context())


def reload(gap_seconds=0):
    while unloaders:
        unloaders.pop()()
    time.sleep(gap_seconds)
    hooks.clear()
    middleware.clear()
    load()


def bind(session):
    for name, value in (session or {}).items():
        name = f"HERMES_SESSION_{name.upper()}"
        session_variables.setdefault(name, contextvars.ContextVar(name)).set(value)


def wrapped(kind, kwargs, result):
    """What the middleware makes of a call that returns `result`."""

    def call_from(callbacks):
        if not callbacks:
            return result
        return callbacks[0](**kwargs, next_call=lambda *_: call_from(callbacks[1:]))

    return call_from(middleware.get(kind, []))


def call_tool(name, args, session=None, stop_after=float("inf"), **kwargs):
    global stop_at
    bind(session)
    stop_at = time.monotonic() + stop_after
    return tools[name](args, **kwargs)


def invoke(hook, kwargs):
    """The two decisions that the bridge makes in middleware are fired like hooks here."""
    if hook == "llm_execution":
        reply = wrapped(hook, {"request": {}, **kwargs}, None)
        return [{"action": "block", "message": reply.choices[0].message.content}] if reply else []
    if hook == "gateway_platform_event" and gateway:
        gateway._handle_gateway_platform_event(kwargs, SimpleNamespace(user_id="7", chat_type="dm"))
        return []
    results = [callback(**kwargs) for callback in hooks.get(hook, [])]
    if hook == "transform_tool_result":
        call = {name: value for name, value in kwargs.items() if name != "result"}
        changed = wrapped("tool_execution", call, kwargs.get("result"))
        results.append(None if changed == kwargs.get("result") else changed)
    return [result for result in results if result is not None]


def fire(hook, kwargs, session=None, times=1):
    bind(session)
    return [invoke(hook, kwargs) for _ in range(times)][-1]


def fire_each(calls, profile=None):
    scoped_home.set(profile and str(profile_folder(profile)))
    return [invoke(*call) for call in calls]


def fire_at_once(threads):
    """Each list of calls has a thread of its own, which starts a moment after the last."""

    def run(place, calls):
        time.sleep(place / 100)
        return fire_each(calls)

    with ThreadPoolExecutor(len(threads)) as pool:
        return list(pool.map(run, range(len(threads)), threads))


def evaluate(hook, kwargs):
    """For payloads that JSON cannot carry: `kwargs` is a Python expression."""
    return invoke(hook, eval(kwargs))


async def dispatch(text, source, **more):
    source = SimpleNamespace(**{**source, "platform": Platform.TELEGRAM})
    event = SimpleNamespace(text=text, source=source, **{"message_id": "1", **more})
    verdicts = []
    for callback in hooks.get("pre_gateway_dispatch", []):
        result = callback(event=event, gateway=gateway)
        verdicts.append(await result if inspect.isawaitable(result) else result)
    name, _, args = text[1:].partition(" ")
    name = name.replace("_", "-")
    reply = await commands[name](args) if text.startswith("/") and name in commands else None
    return {"verdicts": [each for each in verdicts if each], "reply": reply}


async def mid_turn(text, user_id="7", first=None, turn_ended=False, profile=None):
    """What Hermes did with a message that found its session busy."""
    adapter = gateway.adapters[Platform.TELEGRAM]
    adapter._active_sessions, adapter.outcomes = set() if turn_ended else {"key"}, []
    source = SimpleNamespace(
        platform=Platform.TELEGRAM, chat_id="7", user_id=user_id, profile=profile
    )
    event = SimpleNamespace(text=text, source=source, raw_message=SimpleNamespace(text=first))
    await adapter._busy_session_handler(event, "key")
    return adapter.outcomes


def writer():
    return next(iter(sys.modules["_node_bridge_protocol_2"].homes.values())).writer


def burst(name, count, per_second=None, padding=0, patient=False):
    """Fires numbered events, and keeps how many it has fired in a file that outlives a kill."""
    started = time.monotonic()
    with open(home / "fired", "wb", buffering=0) as progress:
        for number in range(count):
            while patient and len(writer().queue) > 5000:
                time.sleep(0.005)
            if per_second and number % 20 == 0:
                time.sleep(max(started + number / per_second - time.monotonic(), 0))
            invoke("pre_command", {"command": f"{name}:{number}", "args_raw": "x" * padding})
            os.pwrite(progress.fileno(), b"%12d" % (number + 1), 0)


def backlog():
    losses = {name: vars(each) for name, each in writer()._supervisor._losses.items()}
    return {"queued": len(writer().queue), "room": writer().room, "losses": losses}


def with_writer_paused(steps):
    """Fires hooks while the writer thread does nothing. Returns the verdicts given until then.

    A step of "beside" runs in a thread of its own, and "blocked" also finds the pipe in use.
    """
    resumed = threading.Event()
    with writer()._writing:
        writer()._drain = lambda: None
        # Without this, the idle writer could hold the lock just as a caller tries it.
        writer()._wake.wait = lambda _=None: resumed.wait()
    time.sleep(0.2)
    verdicts, threads = [], []
    for hook, how in steps:
        if not how:
            verdicts += invoke(hook, {})
            continue
        waiting = len(writer().queue)
        with writer()._writing if how == "blocked" else contextlib.nullcontext():
            threads.append(threading.Thread(target=invoke, args=(hook, {})))
            threads[-1].start()
            while threads[-1].is_alive() and len(writer().queue) == waiting:
                time.sleep(0.001)
            time.sleep(0.1)
    queued = [item[0].name for item in writer().queue if isinstance(item, tuple)]
    del writer()._drain, writer()._wake.wait
    resumed.set()
    for thread in threads:
        thread.join()
    return {"verdicts": verdicts, "queued": queued}


def exit_with_frames_unsent(hook, kwargs):
    """As when a caller has just left frames that are too large for it to a slow writer."""
    writer()._wake.wait = lambda _=None: time.sleep(0.5)
    time.sleep(0.2)
    with writer()._writing:
        invoke(hook, kwargs)
        writer()._supervisor.session.add(writer()._take(1), may_block=False)
    logging.shutdown()
    os._exit(0)


def exit_like_a_short_run(hook, kwargs):
    invoke(hook, kwargs)
    logging.shutdown()
    os._exit(0)


async def run_together(names):
    return await asyncio.gather(*(commands[name]("") for name in names))


ACTIONS = {
    "together": lambda names: asyncio.run(run_together(names)),
    "fire": fire,
    "fire_each": fire_each,
    "fire_at_once": fire_at_once,
    "evaluate": evaluate,
    "message": lambda **given: asyncio.run_coroutine_threadsafe(dispatch(**given), loop).result(),
    "mid_turn": lambda **given: asyncio.run_coroutine_threadsafe(mid_turn(**given), loop).result(),
    "command": lambda name, args: asyncio.run(commands[name](args)),
    "tool": call_tool,
    "reload": reload,
    "burst": burst,
    "backlog": backlog,
    "paused": with_writer_paused,
    "exit_unsent": exit_with_frames_unsent,
    "exit": exit_like_a_short_run,
    "inspect": lambda: {"sent": sent, "tool_calls": tool_calls, "hooks": sorted(hooks)},
}

load()
for line in sys.stdin:
    request = json.loads(line)
    try:
        answer = {"value": contextvars.Context().run(ACTIONS[request.pop("action")], **request)}
    except Exception as error:
        answer = {"error": repr(error)}
    print(json.dumps(answer), flush=True)
