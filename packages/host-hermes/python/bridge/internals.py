"""Every use of a private member of Hermes, and the probe that says which of them have gone."""

import asyncio
import contextlib
import inspect
import weakref
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any, TypedDict

from . import modules

BusyHandler = Callable[[Any, str], Awaitable[bool]]


class FeatureOff(TypedDict):
    feature: str
    missing: str


_SENDING_EARLY = "sending messages before the first one arrives"
_SEEING_MESSAGES = "seeing incoming messages"
_SESSION_KEYS = "telling which conversation a message belongs to"
_MID_TURN = "seeing messages sent during a turn"
_MID_TURN_VOICE = "hearing voice notes sent during a turn"
_PROFILE_SENDING = "sending messages from a named profile"
_PRICES = "pricing calls by Hermes' own price lists"
_ACTORS = "telling who reacted in a group"
_PLATFORM_STATE = "showing whether a plugin's platform is connected"

# A feature needs one of each group of names; Hermes' builds differ in which they have.
_Needs = list[tuple[str, tuple[str, ...]]]
_AUTHORISERS = ("_is_user_authorized_for_source", "_is_user_authorized")
_PLATFORM_EVENT_HANDLER = "_handle_gateway_platform_event"
_ADAPTER_FINDERS = ("_delivery_adapter_for", "_adapter_for_source")
_OF_MODULE: _Needs = [(_SENDING_EARLY, ("_gateway_runner_ref",))]
_OF_RUNNER: _Needs = [
    (_SENDING_EARLY, ("_gateway_loop",)),
    (_SEEING_MESSAGES, _AUTHORISERS),
    (_SESSION_KEYS, ("_session_key_for_source",)),
    (_MID_TURN_VOICE, ("_transcribe_pending_audio_event_once",)),
]
_OF_ADAPTER: _Needs = [
    (_MID_TURN, ("_busy_session_handler",)),
    (_MID_TURN, ("_active_sessions",)),
    (_MID_TURN, ("set_busy_session_handler",)),
    (_PLATFORM_STATE, ("_mark_connected",)),
    (_PLATFORM_STATE, ("_mark_disconnected",)),
    (_PLATFORM_STATE, ("_set_fatal_error",)),
]
_OF_MULTIPLEXING_MODULE: _Needs = [(_MID_TURN, ("_profile_runtime_scope",))]
_OF_MULTIPLEXING_RUNNER: _Needs = [
    (_PROFILE_SENDING, ("_authorization_adapter",)),
    (_MID_TURN, _ADAPTER_FINDERS),
    (_MID_TURN, ("_resolve_profile_home_for_source",)),
]

# The gateway as a hook handed it over, which needs no private name.
_met: Callable[[], Any] = lambda: None  # noqa: E731
_met_loop: asyncio.AbstractEventLoop | None = None
# Members that exist but no longer take our arguments. Only a call shows that.
_changed: dict[str, str] = {}


def _first(holder: object, names: tuple[str, ...]) -> str:
    return next((name for name in names if hasattr(holder, name)), names[-1])


def _use(feature: str, holder: object, name: str, *args: object) -> Any:
    member = getattr(holder, name)
    try:
        result = member(*args)
    except TypeError:
        _changed[name] = feature
        raise
    _changed.pop(name, None)
    return result


def features_off() -> list[FeatureOff] | None:
    """What does not work on this Hermes. None until a gateway is up, and in other processes."""
    module, runner = modules.loaded("gateway.run"), gateway()
    adapters = list(getattr(runner, "adapters", {}).values())
    holders: list[tuple[object, _Needs]] = [(module, _OF_MODULE)]
    if adapters or (gateway_loop(runner) and multiplexes(runner)):
        holders += [(runner, _OF_RUNNER), *((each, _OF_ADAPTER) for each in adapters[:1])]
        if hasattr(next(iter(adapters), None), "set_platform_event_handler"):
            holders.append((runner, [(_ACTORS, (_PLATFORM_EVENT_HANDLER,))]))
        if multiplexes(runner):
            holders += [(module, _OF_MULTIPLEXING_MODULE), (runner, _OF_MULTIPLEXING_RUNNER)]
    elif not hasattr(module, "GatewayRunner") or hasattr(module, "_gateway_runner_ref"):
        return None
    elif not hasattr(module, "start_gateway"):
        # The module is still being imported.
        return None
    gone = {
        names[-1]: feature
        for holder, needs in holders
        for feature, names in needs
        if not hasattr(holder, _first(holder, names))
    }
    return [{"feature": feature, "missing": name} for name, feature in (gone | _changed).items()]


def meet(runner: Any) -> None:
    """Call it with the gateway that a hook is given. An isolated plugin gets only a placeholder."""
    global _met, _met_loop
    if _met() is not runner and isinstance(getattr(runner, "adapters", None), dict):
        with contextlib.suppress(TypeError, RuntimeError):
            _met, _met_loop = weakref.ref(runner), asyncio.get_running_loop()


def gateway() -> Any:
    """The running gateway, or None in any other kind of process."""
    return (modules.imported("gateway.run", "_gateway_runner_ref") or _met)()


def gateway_loop(runner: Any) -> asyncio.AbstractEventLoop | None:
    loop = getattr(runner, "_gateway_loop", _met_loop)
    return loop if isinstance(loop, asyncio.AbstractEventLoop) and loop.is_running() else None


def multiplexes(runner: Any) -> bool:
    """Whether that gateway serves several profiles."""
    return bool(getattr(getattr(runner, "config", None), "multiplex_profiles", False))


def adapter(runner: Any, platform: object, profile_home: Path) -> Any:
    """The connected adapter through which this profile may send, or None."""
    if profile_home.parent.name != "profiles" or not multiplexes(runner):
        return runner.adapters.get(platform)
    with contextlib.suppress(AttributeError, TypeError):
        return _use(_PROFILE_SENDING, runner, "_authorization_adapter", platform, profile_home.name)
    return None


def receiving_adapter(runner: Any, source: Any) -> Any:
    """The adapter that a message came through, which a profile can share with others."""
    if not multiplexes(runner):
        return runner.adapters[source.platform]
    return _use(_MID_TURN, runner, _first(runner, _ADAPTER_FINDERS), source)


def is_authorised(runner: Any, source: object) -> bool:
    """Hermes has no public check. Any doubt counts as no."""
    try:
        return _use(_SEEING_MESSAGES, runner, _first(runner, _AUTHORISERS), source) is True
    except Exception:
        return False


def session_key(runner: Any, source: object) -> object:
    try:
        return _use(_SESSION_KEYS, runner, "_session_key_for_source", source)
    except Exception:
        return None


def home_of_message(runner: Any, source: object) -> Path:
    """The home of the profile that a multiplexing gateway gives this message to."""
    return Path(_use(_MID_TURN, runner, "_resolve_profile_home_for_source", source))


def profile_scope(runner: Any, home: Path) -> contextlib.AbstractContextManager[object]:
    """That profile's settings and secrets, as Hermes' own handlers have them."""
    scope: contextlib.AbstractContextManager[object]
    if multiplexes(runner):
        scope = _use(_MID_TURN, modules.loaded("gateway.run"), "_profile_runtime_scope", home)
    else:
        scope = getattr(runner, "_standalone_launch_scope", contextlib.nullcontext)()
    return scope


async def transcripts(runner: Any, event: object) -> list[str]:
    """Hermes' own transcription, a moment early. It keeps the result, so none is made twice."""
    result = await _use(_MID_TURN_VOICE, runner, "_transcribe_pending_audio_event_once", event)
    return list(result[1])


def busy_handler(chat_adapter: Any) -> BusyHandler | None:
    handler: BusyHandler | None = chat_adapter._busy_session_handler
    return handler


def is_busy(chat_adapter: Any, key: str) -> bool:
    return key in getattr(chat_adapter, "_active_sessions", (key,))


def mark_connected(own_adapter: Any, is_connected: bool) -> None:
    with contextlib.suppress(AttributeError):
        (own_adapter._mark_connected if is_connected else own_adapter._mark_disconnected)()


def mark_failed(own_adapter: Any, code: str, cause: str) -> None:
    """Hermes shows the cause, and tries again later."""
    with contextlib.suppress(AttributeError):
        own_adapter._set_fatal_error(code, cause, retryable=True)


def ignores_modify() -> bool:
    """Only a Hermes from before the `modify` verdict has this class without the field."""
    directive = modules.imported("hermes_cli.plugins", "_PreToolCallDirective")
    return directive is not None and not hasattr(directive, "modified_args")


def header_fault(content: str) -> object:
    """Why Hermes would not write this SKILL.md. Without the check, the write itself says so."""
    return modules.call("tools.skill_manager_tool", "_validate_frontmatter", content)


def _cached_models(route: Any) -> list[Any]:
    """The model lists that Hermes has fetched for that route. Its own look-up would fetch them."""
    metadata: Any = modules.loaded("agent.model_metadata")
    if route.provider == "openrouter":
        return [metadata._model_metadata_cache]
    return [
        models
        for key, models in list(metadata._endpoint_model_metadata_cache.items())
        # Newer builds add the API key's fingerprint to the address.
        if (key[0] if isinstance(key, tuple) else key) == route.base_url.rstrip("/")
    ]


def known_rates(model: str, provider: object, base_url: object) -> Any:
    """Hermes' `PricingEntry` for a call, if it has one without asking anyone."""
    pricing: Any = modules.loaded("agent.usage_pricing")
    if not hasattr(pricing, "resolve_billing_route"):
        return None
    try:
        route = pricing.resolve_billing_route(model, provider=provider, base_url=base_url)
        entries = (
            pricing._pricing_entry_from_metadata(
                models, route.model, source_url="", pricing_version=""
            )
            for models in _cached_models(route)
        )
        return pricing._lookup_official_docs_pricing(route) or next(filter(None, entries), None)
    except Exception:
        _changed["_pricing_entry_from_metadata"] = _PRICES
        return None


def _local_of(function: str, name: str) -> Any:
    """A variable of a function that is waiting for this hook, where hooks run on its thread."""
    frame = inspect.currentframe()
    while frame and frame.f_code.co_name != function:
        frame = frame.f_back
    return frame.f_locals.get(name) if frame else None


def api_mode_of_turn() -> object:
    """While pre_llm_call fires, whose payload lacks it."""
    running = modules.imported("agent.subagent_lifecycle", "get_active_subagent_parent")
    agent = running() if running else _local_of("build_turn_context", "agent")
    return getattr(agent, "api_mode", None)


def exit_reason_of_turn() -> object:
    """While on_session_end fires, on a Hermes that leaves it out of the payload."""
    return _local_of("finalize_turn", "_turn_exit_reason")


def with_actor(kwargs: dict[str, Any]) -> dict[str, Any]:
    """Adds who caused a platform event, which Hermes has just authorised but does not pass on."""
    source = _local_of(_PLATFORM_EVENT_HANDLER, "source")
    if source is None:
        return kwargs
    actor = {"actor_id": source.user_id, "chat_type": source.chat_type}
    return kwargs | {"payload": actor | kwargs["payload"]}


def knows_actors() -> bool:
    return hasattr(gateway(), _PLATFORM_EVENT_HANDLER)
