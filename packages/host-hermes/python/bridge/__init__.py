"""Carries Hermes' hooks and commands to a Node process. It holds no plugin logic."""

from .attachment import Attachment

__all__ = ["Attachment"]
