"""Shows a plugin's worker as a gateway platform, connected only while the worker is alive."""

import asyncio
import contextlib
import time
from functools import partial
from typing import Any

from . import hermes, internals, modules
from .declaration import Json
from .home_bridge import HomeBridge
from .hosted_plugin import HostedPlugin
from .queue_items import Call
from .threads import logger

_START_SECONDS = 20
_STOP_SECONDS = 25
_LONGEST_BACK_OFF_SECONDS = 60


class WorkerPlatform:
    """The methods that Hermes asks of an adapter. `create_adapter` mixes in Hermes' base class."""

    bridge: HomeBridge
    plugin: HostedPlugin
    _supervisor: asyncio.Task[None] | None = None
    _call: Call | None = None

    async def connect(self, *, is_reconnect: bool = False) -> bool:
        first_start: asyncio.Future[bool] = asyncio.get_running_loop().create_future()
        self._supervisor = asyncio.create_task(self._supervise(first_start))
        is_up = False
        try:
            with contextlib.suppress(TimeoutError):
                is_up = await asyncio.wait_for(first_start, _START_SECONDS)
        finally:
            if not is_up:
                await self.disconnect()
        return is_up

    async def disconnect(self) -> None:
        supervisor, call = self._supervisor, self._call
        self._supervisor = self._call = None
        # First, because Hermes may give up on this method before the worker has returned.
        internals.mark_connected(self, False)
        if supervisor:
            supervisor.cancel()
        if call and not call.future.done():
            self.bridge.post({"t": "cancel", "id": call.id})
            with contextlib.suppress(Exception):
                await asyncio.wait_for(asyncio.wrap_future(call.future), _STOP_SECONDS)

    async def send(self, *args: Any, **kwargs: Any) -> Any:
        base = modules.load("gateway.platforms.base")
        return base.SendResult(success=False, error=f"{self.plugin.name} only receives")

    async def get_chat_info(self, chat_id: str) -> Json:
        return {"name": chat_id, "type": "dm"}

    async def _supervise(self, first_start: asyncio.Future[bool]) -> None:
        loop = asyncio.get_running_loop()
        back_off = 1

        supervisor = asyncio.current_task()

        def on_ready() -> None:
            # The word can arrive after the worker's end, or after Hermes asked it to stop.
            if self._supervisor is not supervisor or not self._call or self._call.future.done():
                return
            internals.mark_connected(self, True)
            if not first_start.done():
                first_start.set_result(True)

        while True:
            started = time.monotonic()
            frame = {"method": "work", "at": time.time(), "monotonic": started, "origin": {}}
            # Hermes reconnects a platform from tasks that can be in another profile's context.
            context = self.plugin.context.copy()
            self._call = Call(
                self.plugin, frame, context, lambda: loop.call_soon_threadsafe(on_ready)
            )
            self.bridge.call(self._call)
            cause = "it returned"
            try:
                await asyncio.shield(asyncio.wrap_future(self._call.future))
            except Exception as error:
                cause = str(error)
                logger.error("%s: the worker stopped: %s", self.plugin.name, cause)
            internals.mark_connected(self, False)
            if not first_start.done():
                internals.mark_failed(self, "worker_stopped", cause)
                first_start.set_result(False)
                return
            was_steady = time.monotonic() - started > _LONGEST_BACK_OFF_SECONDS
            back_off = 1 if was_steady else min(back_off * 2, _LONGEST_BACK_OFF_SECONDS)
            await asyncio.sleep(back_off)


def _create_adapter(bridge: HomeBridge, plugin: HostedPlugin, name: str, config: object) -> object:
    """Only a gateway calls this, so nothing else pays for importing Hermes' gateway."""
    base = modules.load("gateway.platforms.base").BasePlatformAdapter
    platform = modules.load("gateway.config").Platform(name)
    adapter_class = type(
        "WorkerAdapter", (WorkerPlatform, base), {"bridge": bridge, "plugin": plugin}
    )
    return adapter_class(config, platform)


def register_worker(ctx: Any, bridge: HomeBridge, plugin: HostedPlugin, worker: Json) -> None:
    name = worker["name"]

    def is_wanted(_config: object) -> bool:
        """Hermes turns on every plugin's platform for which this holds."""
        return not worker.get("optIn") or plugin.context.copy().run(hermes.enables_platform, name)

    factory = partial(_create_adapter, bridge, plugin, name)
    ctx.register_platform(name, worker["label"], factory, lambda: True, is_connected=is_wanted)
