"""Carries Hermes' hooks and commands to a Node process. It holds no plugin logic."""

import sys
import types
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .attachment import Attachment

_SHARED = "_node_bridge_copies"


def attach(ctx: Any, folder: Path, digest: str) -> "Attachment":
    """Every plugin ships the bridge, but copies with one digest are imported once between them."""
    copies = vars(sys.modules.setdefault(_SHARED, types.ModuleType(_SHARED)))
    if digest not in copies:
        from .attachment import Attachment

        copies[digest] = Attachment
    attachment: Attachment = copies[digest](ctx, folder)
    return attachment
