"""The names and ids in a LangGraph checkpoint. Each side must arrive at the same ones to find the other's work."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple
from uuid import UUID

from xxhash import xxh3_128_hexdigest

from ..checkpoint.records import Tree
from ..constants import ERROR, START
from ..constants import INTERRUPT as INTERRUPT

VERSION = 4
SENDS, BRANCH, JOIN = "__pregel_tasks", "branch:to:", "join:"
RESUME, NO_WRITES, RETURN = "__resume__", "__no_writes__", "__return__"
MARKS = (ERROR, INTERRUPT, RESUME, "__error_source_node__", "__scheduled__")
"""A task that has written only to these has not finished."""
CALLER = str(UUID(int=0))
"""The task under which a run's `Command` is stored."""
NOTES = "__stepgraph__"
"""What we know and LangGraph has no place for. It is written under the id of no task, so LangGraph passes over it."""


class Stored(NamedTuple):
    """A checkpoint as LangGraph stores it, with trees for its values."""

    ns: str
    id: str
    parent: str | None
    version: int
    metadata: Mapping[str, Any]
    channels: Mapping[str, Tree]
    versions: Mapping[str, Any]
    seen: Mapping[str, Mapping[str, Any]]
    """The version of each trigger on which a node last ran."""
    writes: Sequence[tuple[str, str, Tree]]
    """Task, channel and value, for the step after this checkpoint. They stay when the step is committed."""

    @property
    def step(self) -> int:
        return int(self.metadata.get("step", -1))


def is_key(channel: str) -> bool:
    """Whether a channel is one of the state's keys."""
    return not (channel in (START, SENDS, NO_WRITES, RETURN, NOTES, *MARKS) or channel.startswith((BRANCH, JOIN)))


def target_of(trigger: str) -> str:
    return trigger.rpartition(":")[2]


def inner_ns(ns: str, node: str, task: str = "") -> str:
    own = f"{node}:{task}" if task else node
    return f"{ns}|{own}" if ns else own


def pulled_id(checkpoint: str, ns: str, step: int, node: str, triggers: Iterable[str]) -> str:
    """The id of the task that a checkpoint's triggers call for. `triggers` are all that the node has."""
    return _task_id(checkpoint, inner_ns(ns, node), str(step + 1), node, "__pregel_pull", *sorted(triggers))


def sent_id(checkpoint: str, ns: str, step: int, node: str, place: int) -> str:
    return _task_id(checkpoint, inner_ns(ns, node), str(step + 1), node, "__pregel_push", str(place))


def called_id(checkpoint: str, step: int, ns: str, name: str, path: Sequence[Any]) -> str:
    """The id of a call of a `@task`. `ns` is its caller's. Its path holds its caller's, and its place in line."""
    return _task_id(checkpoint, inner_ns(ns, name), str(step + 1), name, path[0], path_text(path[1]), str(path[2]))


def question_id(task_ns: str, place: int) -> str:
    return xxh3_128_hexdigest((f"{task_ns}|{place}" if place else task_ns).encode())


def path_text(path: Any) -> str:
    """A task's path in the form by which savers sort a step's writes."""
    if isinstance(path, tuple):
        return "~" + ", ".join(map(path_text, path))
    return path if isinstance(path, str) else f"{path:010d}"


def _task_id(checkpoint: str, *parts: str) -> str:
    return str(UUID(xxh3_128_hexdigest(UUID(checkpoint).bytes + "".join(parts).encode())))
