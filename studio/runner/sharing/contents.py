"""What a thread file holds. Each field is checked as it is read; `consistency` checks that they fit together."""

import re
import time
from collections.abc import Callable
from pathlib import PureWindowsPath
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StrictBool, StrictFloat, StrictStr

from engine.checkpoint.call_records import Call, Request, Response
from engine.checkpoint.records import Progress, Result, Route, Source, Tree, created_at
from engine.worker.protocol.faults import Failure, Mistake
from engine.worker.protocol.settings import RunSettings
from engine.worker.protocol.shape import GraphShape
from studio.runner.adapters import adapter_for
from studio.runner.history.records import Status
from studio.runner.sharing.envelope import InvalidContents

_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{11,12}")
_YEAR = 366 * 86_400

Seconds = Annotated[StrictFloat, Field(ge=0, le=1e10)]
Count = Annotated[int, Field(strict=True, ge=0, le=10**15)]


def with_places(tree: Any, move: Callable[[str], str]) -> Any:
    """A shape, a failure or a task's notes, as JSON, with another file in each `Place`."""
    if isinstance(tree, list | tuple):
        return [with_places(item, move) for item in tree]
    if not isinstance(tree, dict):
        return tree
    fields = {key: with_places(item, move) for key, item in tree.items()}
    return fields | {"file": move(tree["file"])} if "line" in tree and isinstance(tree.get("file"), str) else fields


def _within_project(file: str) -> str:
    # Windows's rules take in those of the others: both slashes, drives and shares.
    path = PureWindowsPath(file)
    if path.anchor or ".." in path.parts or "\0" in file:
        raise InvalidContents("it names a file outside its project")
    return file


def _read_as(record: object) -> Callable[[Any], Any]:
    """Leaves the JSON as it is, for history to hold, once it is known to be readable as the record."""

    def checked(tree: Any) -> Any:
        adapter_for(record).validate_python(tree)
        return with_places(tree, _within_project)

    return checked


_NOTES = {
    "started": _read_as(Seconds),
    "reads": _read_as(list[StrictStr]),
    "output": _read_as(StrictStr),
    "failure": _read_as(Failure),
    "attempts": _read_as(list[Failure]),
    "mistakes": _read_as(list[Mistake]),
}


def _dated(id: str) -> str:
    """Ids hold their times, and later ones must sort after them."""
    if not (_ID.fullmatch(id) and 0 < created_at(id) < time.time() + _YEAR):
        raise InvalidContents("an id is malformed, or dated in the future")
    return id


def _check_task(microseconds: int, notes: Any) -> None:
    adapter_for(Count).validate_python(microseconds)
    for name, note in (notes or {}).items():
        if name in _NOTES:
            _NOTES[name](note)


def _checked_result(result: Result) -> Result:
    _check_task(result.microseconds, result.notes)
    return result


def _checked_route(route: Route) -> Route:
    is_known = route.kind in ("input", "edge", "join", "router", "goto")
    if not is_known or (route.kind == "input" and not route.payload) or (route.kind == "join" and not route.label):
        raise InvalidContents("a route is malformed")
    return route


def _checked_progress(progress: Progress) -> Progress:
    _check_task(progress.microseconds, progress.notes)
    for route in progress.routes:
        _checked_route(route)
    return progress


def _checked_call(call: Call) -> Call:
    _dated(call.id)
    adapter_for(list[Seconds]).validate_python([call.started, call.seconds, *call.within])
    adapter_for(list[Count]).validate_python([call.input_tokens, call.output_tokens])
    if not (call.origins and call.node):
        raise InvalidContents("a call belongs to no task")
    return call


def _checked_settings(settings: RunSettings) -> RunSettings:
    # These would have a later run take whichever variables they name from the reader's own `.env`.
    if settings.withheld:
        raise InvalidContents("its settings ask for variables")
    kinds = {"configurable": dict, "metadata": dict, "tags": list, "recursion_limit": int}
    if not all(isinstance(settings.config.get(key, kind()), kind) for key, kind in kinds.items()):
        raise InvalidContents("a run's config is malformed")
    return settings


Name = Annotated[str, AfterValidator(lambda text: text.encode().decode())]
"""Text for a column, which cannot hold a lone surrogate."""
Id = Annotated[str, AfterValidator(_dated)]
Routes = list[Annotated[Route, AfterValidator(_checked_route)]]


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class SharedRun(_Record):
    id: Id
    shape: Count
    """Its place among the file's shapes."""
    code_version: Name
    status: Status
    failure: Annotated[Any, AfterValidator(_read_as(Failure | None))]
    updated: Seconds
    has_input: StrictBool
    settings: Annotated[RunSettings, AfterValidator(_checked_settings)]


class SharedStep(_Record):
    """A `Checkpoint`, with its namespace and the patch from its parent's state."""

    ns: Name
    change: list[Any] | None
    id: Id
    parent: Id | None
    step: Annotated[int, Field(strict=True, ge=-1, le=10**9)]
    source: Source
    routes: Routes
    held: Routes
    results: list[Annotated[Result, AfterValidator(_checked_result)]]
    run: Name
    metadata: dict[str, Tree]
    parents: dict[str, Id]
    memory: dict[str, Id]
    task_ids: list[str]
    caller: str


class SharedProgress(_Record):
    ns: Name
    checkpoint: Id
    run: Name
    task: Name
    progress: Annotated[Progress, AfterValidator(_checked_progress)]


class SharedCall(_Record):
    call: Annotated[Call, AfterValidator(_checked_call)]
    request: Annotated[list[Tree], Field(max_length=len(Request._fields))]
    response: Annotated[list[Tree], Field(max_length=len(Response._fields))]
    """The fields of a `Request` and a `Response`, which may refer to the file's parts."""


class SharedWrite(_Record):
    id: Id
    origins: Name
    node: list[str]
    item: Annotated[list[str], Field(min_length=1)]
    value: dict[str, Tree] | None
    is_indexed: StrictBool
    ttl: Seconds | None
    expires: Seconds | None


class SharedJump(_Record):
    id: Id
    back_to: Id
    is_fork: StrictBool


class SharedMetadata(_Record):
    """What the HTTP API was told about the thread."""

    metadata: dict[str, Tree]
    created: Seconds
    updated: Seconds


class SharedThread(_Record):
    id: Annotated[Name, Field(min_length=1)]
    graph: Annotated[Name, Field(min_length=1)]
    title: Name
    removed: list[str]
    """What was taken out, in words."""
    metadata: SharedMetadata | None
    shapes: list[Annotated[dict[str, Any], AfterValidator(_read_as(GraphShape))]]
    runs: Annotated[list[SharedRun], Field(min_length=1)]
    branches: dict[Id, Name]
    """Each name, by the first step of its branch."""
    steps: Annotated[list[SharedStep], Field(min_length=1)]
    progress: list[SharedProgress]
    calls: list[SharedCall]
    parts: dict[Name, list[Tree] | dict[str, Tree]]
    store_writes: list[SharedWrite]
    store_jumps: list[SharedJump]
