"""Finds Hermes' modules under their old names, and under `hermes_agent.`, where they are moving."""

import importlib
import sys
from types import ModuleType
from typing import Any

_NEW_PARENT = "hermes_agent"


def loaded(module: str) -> ModuleType | None:
    """A module that Hermes has imported already. An old name may be only a stand-in for the new."""
    return sys.modules.get(f"{_NEW_PARENT}.{module}") or sys.modules.get(module)


def imported(module: str, name: str) -> Any:
    """A name from a module that Hermes has imported already, or None."""
    return getattr(loaded(module), name, None)


def load(module: str) -> ModuleType:
    """Imports it from wherever this Hermes keeps it."""
    if found := loaded(module):
        # This waits if another thread is still importing it.
        return importlib.import_module(found.__name__)
    try:
        return importlib.import_module(f"{_NEW_PARENT}.{module}")
    except ModuleNotFoundError:
        return importlib.import_module(module)


def call(module: str, function: str, *args: Any) -> Any:
    """The result of one of Hermes' documented functions, or None if it is missing or fails."""
    try:
        return getattr(load(module), function)(*args)
    except Exception:
        return None
