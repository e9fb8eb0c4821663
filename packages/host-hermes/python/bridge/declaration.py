"""The shape of bridge.json, which the generator writes from a plugin's declaration."""

import json
from pathlib import Path
from typing import Any, NotRequired, TypedDict, cast

DECLARATION_FILE = "bridge.json"
_LARGEST_BYTES = 16 * 1024 * 1024

Json = dict[str, Any]


class Field(TypedDict):
    path: str


class Gate(TypedDict):
    message: str
    rules: NotRequired[list[Json]]
    setting: NotRequired[str]
    exempt: NotRequired[list[str]]
    knownTools: NotRequired[dict[str, list[str]]]
    onlyWith: NotRequired[str]


class Subscription(TypedDict):
    hook: str
    fields: list[Field]
    tools: NotRequired[list[str]]
    firstText: NotRequired[bool]
    deadlineMs: NotRequired[float]
    gate: NotRequired[Gate]
    onlyWith: NotRequired[str]


class Tool(TypedDict):
    name: str
    description: str
    parameters: Json
    webhooks: bool
    deadlineMs: float


class Manifest(TypedDict):
    name: str
    needs: list[str]
    observers: list[Subscription]
    decisions: list[Subscription]
    commands: list[dict[str, str]]
    settings: Json
    secrets: Json
    skills: dict[str, dict[str, str]]
    replaces: list[str]
    tools: NotRequired[list[Tool]]
    schedules: NotRequired[list[Json]]
    startsWithHost: NotRequired[bool]
    prompt: NotRequired[str]
    cli: NotRequired[dict[str, str]]
    worker: NotRequired[Json]


class Declaration(TypedDict):
    protocol: int
    runtimeVersion: str
    entry: str
    manifest: Manifest
    stopSignals: list[Subscription]


def read_declaration(folder: Path) -> Declaration:
    file = folder / DECLARATION_FILE
    if file.stat().st_size > _LARGEST_BYTES:
        raise OSError(f"{file} is over 16 MB; remove the plugin and add it again")
    return cast(Declaration, json.loads(file.read_text("utf-8")))
