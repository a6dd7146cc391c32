"""The shapes of stream chunks, for type hints. The parts are what `version="v2"` yields."""

from __future__ import annotations

from typing import Any, Literal, TypeAlias, TypedDict


class TaskPayload(TypedDict, total=False):
    id: str
    name: str
    input: Any
    triggers: tuple[str, ...]
    metadata: dict[str, Any]


class TaskResultPayload(TypedDict):
    id: str
    name: str
    error: BaseException | None
    interrupts: list[dict[str, Any]]
    result: dict[str, Any]


class CheckpointTask(TypedDict, total=False):
    id: str
    name: str
    error: str
    result: Any
    interrupts: tuple[dict[str, Any], ...]
    state: dict[str, Any] | None


class CheckpointPayload(TypedDict):
    config: dict[str, Any]
    parent_config: dict[str, Any] | None
    values: Any
    metadata: dict[str, Any]
    next: list[str]
    tasks: list[CheckpointTask]


class DebugPayload(TypedDict):
    step: int
    timestamp: str
    type: Literal["checkpoint", "task", "task_result"]
    payload: CheckpointPayload | TaskPayload | TaskResultPayload


class StreamPart(TypedDict, total=False):
    type: str
    ns: tuple[str, ...]
    data: Any
    interrupts: tuple[Any, ...]


ToolsPayload: TypeAlias = dict[str, Any]
