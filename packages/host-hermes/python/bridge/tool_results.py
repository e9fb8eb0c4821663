"""Passes each tool's result through the plugins that decide transform_tool_result, in order.

It uses middleware, because Hermes' hook of that name takes only the first answer, which may be a
Python plugin's. The hook also lets a result through after a time-out, and misses some tools.
"""

import contextlib
import json
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any
from weakref import WeakValueDictionary

from .declaration import Json
from .hosted_plugin import HostedPlugin

HOOK = "transform_tool_result"
_KEPT_ORIGINALS = 32


def _status(result: object) -> str:
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(result, str) and result.startswith("{") and json.loads(result).get("error"):
            return "error"
    return "ok"


class ToolResults:
    def __init__(self, plugins: Callable[[], Iterable[HostedPlugin]]) -> None:
        self._plugins = plugins
        self._running: set[object] = set()
        self._originals: deque[tuple[object, object, object]] = deque(maxlen=_KEPT_ORIGINALS)
        self._session_locks: WeakValueDictionary[object, threading.Lock] = WeakValueDictionary()
        self._finding_lock = threading.Lock()

    def around_tool(self, *, next_call: Callable[[], object], **call: Any) -> object:
        """Every such plugin registers this, and Hermes can nest it. The outermost acts for all."""
        key = (threading.get_ident(), call.get("tool_name"), call.get("tool_call_id"))
        if key in self._running:
            return next_call()
        started = time.monotonic()
        self._running.add(key)
        try:
            result = next_call()
        finally:
            self._running.discard(key)
        duration_ms = round((time.monotonic() - started) * 1000)
        with self._lock_of(call.get("session_id") or key):
            changed = self._changed(
                result, call | {"duration_ms": duration_ms, "status": _status(result)}
            )
        if changed == result:
            return result
        self._originals.append((call.get("tool_call_id"), changed, result))
        return changed

    def on_hook(self, plugin: HostedPlugin, **kwargs: Any) -> object:
        """For where there is no middleware. The first plugin answers for all."""
        is_first = next(iter(self._transformers()), None) is plugin.transform_result
        result = kwargs.get("result")
        changed = self._changed(result, kwargs) if is_first and isinstance(result, str) else result
        return None if changed == result else changed

    def as_returned(self, kwargs: Json) -> Json:
        """Hermes can fire post_tool_call after the middleware. Its watchers get the original."""
        for call_id, changed, result in self._originals.copy():
            if changed is kwargs.get("result") and call_id == kwargs.get("tool_call_id"):
                has_failed = _status(result) == "error" and kwargs.get("status") == "ok"
                return kwargs | {"result": result} | ({"status": "error"} if has_failed else {})
        return kwargs

    def _lock_of(self, session: object) -> threading.Lock:
        """A session's parallel tools wait here, not in Node, where it would use their deadlines."""
        with self._finding_lock:
            return self._session_locks.setdefault(session, threading.Lock())

    def _transformers(self) -> list[Callable[..., object]]:
        return [each.transform_result for each in self._plugins() if each.transform_result]

    def _changed(self, value: object, call: Json) -> object:
        if isinstance(value, dict):
            # A multimodal result: its text parts, and the summary for a model without vision.
            texts = [name for name in ("content", "text", "text_summary") if name in value]
            return value | {name: self._changed(value[name], call) for name in texts}
        if isinstance(value, list):
            return [self._changed(part, call) for part in value]
        for transform in self._transformers() if isinstance(value, str) else ():
            verdict = transform(**call | {"result": value})
            value = verdict if isinstance(verdict, str) else value
        return value
