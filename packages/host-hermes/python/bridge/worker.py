"""Shows a plugin's worker as a gateway platform, connected only while the worker is alive."""

import asyncio
import contextlib
import importlib
import time
from contextvars import copy_context
from typing import Any

from .declaration import Json
from .hub import Hub
from .member import Member
from .session import Call, logger

_START_SECONDS = 20
_STOP_SECONDS = 25
_LONGEST_BACK_OFF_SECONDS = 60


class WorkerPlatform:
    """The methods that Hermes asks of an adapter. `create_adapter` mixes in Hermes' base class."""

    hub: Hub
    member: Member
    _mark_connected: Any
    _mark_disconnected: Any
    _supervisor: asyncio.Task[None] | None = None
    _call: Call | None = None

    async def connect(self, *, is_reconnect: bool = False) -> bool:
        first_start: asyncio.Future[bool] = asyncio.get_running_loop().create_future()
        self._supervisor = asyncio.create_task(self._supervise(first_start))
        with contextlib.suppress(TimeoutError):
            if await asyncio.wait_for(first_start, _START_SECONDS):
                return True
        await self.disconnect()
        return False

    async def disconnect(self) -> None:
        if self._supervisor:
            self._supervisor.cancel()
        if call := self._call:
            self.hub.post({"t": "cancel", "id": call.id})
            with contextlib.suppress(Exception):
                await asyncio.wait_for(asyncio.wrap_future(call.future), _STOP_SECONDS)
        self._supervisor = self._call = None
        self._mark_disconnected()

    async def send(self, *args: Any, **kwargs: Any) -> Any:
        base = importlib.import_module("gateway.platforms.base")
        return base.SendResult(success=False, error=f"{self.member.name} only receives")

    async def get_chat_info(self, chat_id: str) -> Json:
        return {"name": chat_id, "type": "dm"}

    async def _supervise(self, first_start: asyncio.Future[bool]) -> None:
        loop = asyncio.get_running_loop()
        back_off = 1

        def on_ready() -> None:
            self._mark_connected()
            if not first_start.done():
                first_start.set_result(True)

        while True:
            started = time.monotonic()
            frame = {"method": "work", "at": time.time(), "monotonic": started, "origin": {}}
            self._call = Call(
                self.member, frame, copy_context(), lambda: loop.call_soon_threadsafe(on_ready)
            )
            self.hub.call(self._call)
            try:
                await asyncio.shield(asyncio.wrap_future(self._call.future))
            except Exception as error:
                logger.error("%s: the worker stopped: %s", self.member.name, error)
            self._mark_disconnected()
            if not first_start.done():
                first_start.set_result(False)
                return
            was_steady = time.monotonic() - started > _LONGEST_BACK_OFF_SECONDS
            back_off = 1 if was_steady else min(back_off * 2, _LONGEST_BACK_OFF_SECONDS)
            await asyncio.sleep(back_off)


def create_adapter(hub: Hub, member: Member, name: str, config: object) -> object:
    """Only a gateway calls this, so nothing else pays for importing Hermes' gateway."""
    base = importlib.import_module("gateway.platforms.base").BasePlatformAdapter
    platform = importlib.import_module("gateway.config").Platform(name)
    adapter_class = type("WorkerAdapter", (WorkerPlatform, base), {"hub": hub, "member": member})
    return adapter_class(config, platform)
