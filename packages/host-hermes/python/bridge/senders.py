"""Who sent a queued turn. Hermes runs it with the variables of the turn that it waited for."""

import math
import time
from collections import deque

from .declaration import Json

# Newest first: the conversation, the message that its variables name, the time and the sender.
_turns: deque[tuple[str, object, float, str]] = deque(maxlen=1024)


def of_turn(origin: Json, monotonic: float = math.inf) -> object:
    """The sender of the turn that ran at that time, which by default is now."""
    key, message = origin.get("session_key"), origin.get("message_id")
    found = (it[3] for it in _turns.copy() if it[:2] == (key, message) and it[2] <= monotonic)
    return next(found, origin.get("user_id"))


def note(origin: Json, platform: object, sender: object) -> None:
    """Call it as a turn begins. A subagent's is not one, and has a platform of its own."""
    is_in_chat = "session_key" in origin and platform == origin.get("platform")
    if is_in_chat and sender and str(sender) != of_turn(origin):
        key, message = origin["session_key"], origin.get("message_id")
        _turns.appendleft((key, message, time.monotonic(), str(sender)))
