"""Sends a plugin's message through one of the gateway's adapters."""

import asyncio
import contextlib
import re
from pathlib import Path
from typing import Any

from . import access, internals, modules, origin
from .declaration import Json
from .errors import ServiceError

_SEND_SECONDS = 120
_FINAL_KINDS = ("too_long", "bad_format", "forbidden", "not_found")
# Only Telegram's adapter gives a kind, and not for all of these. The others pass on the text.
_FINAL_WORDS = re.compile(
    "|".join(
        (
            # Telegram
            r"topic_(closed|deleted)|migrated to|upgraded to a supergroup|chat was deactivated",
            r"peer_id_invalid|chat_(write_forbidden|restricted|admin_required)|channel_private",
            r"need administrator rights|requires a reply anchor|message to be replied not found",
            # Discord, and an id that is no number
            r"\b(chat|channel|thread|room)( \S+)? not found|invalid literal for int",
            r"\b40[034] (bad request|forbidden|not found)|refusing to send empty",
            # Slack
            r"channel_not_found|not_in_channel|is_archived|user_(not_found|disabled)|msg_too_long",
            r"restricted_action|cannot_dm_bot|messages_tab_disabled|ignored_channel",
            # Matrix. Its library drops the error code, and leaves the server's sentence.
            r"not in room|unknown room|permission to post|event too large",
        )
    ),
    re.IGNORECASE,
)


def _destination(runner: Any, home: Path, to: Json) -> tuple[Any, str, str | None]:
    name = to["platform"]
    try:
        platform = modules.load("gateway.config").Platform(name)
    except ValueError:
        raise ServiceError("refused", f"Hermes has no chat platform named {name}") from None
    adapter = internals.adapter(runner, platform, home)
    if source := origin.latest_source(home.name, platform, to.get("chat_id")):
        with contextlib.suppress(AttributeError, KeyError, TypeError):
            adapter = internals.receiving_adapter(runner, source)
    if adapter is None:
        raise ServiceError("unavailable", f"{name} is not connected")
    if to.get("chat_id"):
        return adapter, to["chat_id"], to.get("thread_id")
    channel = access.home_channel(runner, home, name)
    if channel is None:
        raise ServiceError("refused", f"{name} has no home channel; type /sethome in a chat there")
    return adapter, str(channel.chat_id), channel.thread_id


def _message_ids(result: Any) -> list[str]:
    if not result.success:
        cause = str(result.error or "sending failed")
        is_final = getattr(result, "error_kind", None) in _FINAL_KINDS or _FINAL_WORDS.search(cause)
        raise ServiceError("refused" if is_final else "unavailable", cause)
    raw = result.raw_response if isinstance(result.raw_response, dict) else {}
    ids = raw.get("message_ids") or [
        result.message_id,
        *getattr(result, "continuation_message_ids", ()),
    ]
    return [str(each) for each in ids if each]


def send(home: Path, message: Json) -> Json:
    runner = internals.gateway()
    loop = internals.gateway_loop(runner)
    if loop is None:
        raise ServiceError("unavailable", "the Hermes gateway is not running")
    adapter, chat_id, thread_id = _destination(runner, home, message["to"])
    metadata = {"thread_id": thread_id} if thread_id else None
    sending = adapter.send(
        chat_id, message["text"], reply_to=message.get("replyTo"), metadata=metadata
    )
    future = asyncio.run_coroutine_threadsafe(sending, loop)
    try:
        return {"chat_id": chat_id, "message_ids": _message_ids(future.result(_SEND_SECONDS))}
    except TimeoutError:
        future.cancel()
        cause = f"the message was not sent within {_SEND_SECONDS} s"
        raise ServiceError("timeout", cause) from None
