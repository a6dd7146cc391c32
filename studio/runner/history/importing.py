"""Copies a thread of LangGraph's into a project's history, or adds what it has gained since the last copy."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from threading import Event

from engine.checkpoint.differences import difference
from engine.checkpoint.head import Head
from engine.checkpoint.history import Halt, History
from engine.checkpoint.records import Checkpoint, Tree, due
from engine.checkpoint.rows import checkpoint_text, pack
from engine.database import Statement
from engine.foreign.layout import VERSION, Stored
from engine.worker.protocol.faults import Failure
from engine.worker.protocol.loading import Loaded
from engine.worker.protocol.running import StartRun
from studio.errors import Cancelled, StepgraphError
from studio.production.source import open_source
from studio.production.thread import ProductionThread
from studio.runner.history.catalogue import Catalogue, ids_to_try
from studio.runner.history.records import IMPORTED, PastRun, Status
from studio.runner.history.titles import title_for

_AUTHOR = "import"
_MALFORMED = (AttributeError, LookupError, RecursionError, TypeError, ValueError)

_Step = tuple[Stored, Checkpoint, dict[str, Tree]]


@dataclass(frozen=True)
class Imported:
    thread: str
    """Its id in the project, which differs from the source's only if another thread had that already."""
    checkpoints: int
    added: int
    status: Status
    warnings: tuple[str, ...]


def import_thread(
    catalogue: Catalogue,
    graph: str,
    loaded: Loaded,
    address: str,
    name: str,
    report: Callable[[int, int], None] = lambda done, total: None,
    cancel: Event | None = None,
) -> Imported:
    """All of it or nothing. What is in the project already, such as a fork made here, stays as it is."""
    cancel, history = cancel or Event(), catalogue.history
    try:
        with open_source(address, cancel) as source:
            found = source.checkpoints(name, report)
        production = ProductionThread(found, loaded.shape, source.unpacker)
        steps = list(production.steps())
        thread, known = _place_for(history, name, {stored.id for stored in found.values()})
        statements = [*_appending(history, thread, steps, known), *_noting(history, thread, production, steps)]
        top = [step for step in steps if not step[0].ns]
        status, failure = _ending(top[-1][1], production.halts(top[-1][0]))
    except _MALFORMED as error:
        raise StepgraphError(
            f"The thread {name!r} cannot be imported: its checkpoints are damaged, or not laid out as LangGraph's."
        ) from error
    if cancel.is_set():
        raise Cancelled
    runs = _runs_of([checkpoint for _, checkpoint, _ in top], known)
    runs[-1] = replace(runs[-1], status=status, failure=failure)
    given = next((route.payload[0] for _, each, _ in top for route in each.routes if route.kind == "input"), None)
    title = title_for(StartRun(thread, input=[given])) if given else name
    catalogue.add_past_runs(thread, graph, title, loaded.shape, IMPORTED, runs, statements)
    added = sum(stored.id not in known for stored in found.values())
    warnings = _warnings(steps, loaded, source.unpacker.left_out, production.merged_keys)
    return Imported(thread, len(found), added, status, tuple(warnings))


def _place_for(history: History, name: str, checkpoints: set[str]) -> tuple[str, set[str]]:
    """The thread that an earlier import made, or else a free id; and the checkpoints that it has."""
    return next((thread, known) for thread, known in ids_to_try(history, name) if not known or known & checkpoints)


def _appending(history: History, thread: str, steps: Sequence[_Step], known: set[str]) -> Iterator[Statement]:
    heads: dict[str | None, Head] = {None: Head(None, {})}
    for stored, checkpoint, values in steps:
        before = heads[checkpoint.parent]
        text = checkpoint_text(checkpoint, difference(before.tree, values))
        heads[stored.id] = head = before.followed_by(stored.id, values, len(text))
        if stored.id not in known:
            # The parent's row may have been made from less than is known now, so this one does not lean on it.
            whole = head.cost == 0 or checkpoint.parent in known
            text = checkpoint_text(checkpoint, ["=", values]) if whole else text
            yield history.checkpoint_insert(thread, stored.ns, stored.id, checkpoint.parent, whole, pack(text))


def _noting(history: History, thread: str, production: ProductionThread, steps: Sequence[_Step]) -> Iterator[Statement]:
    """Records the progress of each step that waited or failed, but for those that have since been run locally."""
    not_imported = "SELECT checkpoint FROM stepgraph_progress WHERE thread = ? AND run NOT LIKE ?"
    local = {id for (id,) in history.query(not_imported, thread, f"{_AUTHOR}%")}
    taken = {checkpoint.parent for _, checkpoint, _ in steps if checkpoint.source == "loop"}
    statement = "SELECT DISTINCT ns, checkpoint, run FROM stepgraph_progress WHERE thread = ?"
    for ns, checkpoint, author in history.query(statement, thread):
        if checkpoint not in local:
            yield history.progress_delete(thread, ns, checkpoint, author)
    for stored, _, _ in steps:
        halts = production.halts(stored) if stored.id not in local else []
        if stored.id not in taken or any(each.questions or each.error for halt in halts for each in halt.values()):
            for number, halt in enumerate(halts):
                remembering = {
                    task: replace(each, memory=production.remembered_in(stored.id)) for task, each in halt.items()
                }
                yield from history.progress_inserts(thread, stored.ns, stored.id, f"{_AUTHOR} {number}", remembering)


def _runs_of(checkpoints: Sequence[Checkpoint], known: set[str]) -> list[PastRun]:
    """LangGraph keeps no runs. One begins at each input, and at the first step that an earlier import did not have."""
    first_new = next((each for each in checkpoints if each.id not in known), None)
    # A run's id sorts just before its checkpoints.
    return [
        PastRun(each.id[:-1], each.source == "input")
        for each in checkpoints
        if each.source == "input" or each is first_new or each is checkpoints[0]
    ]


def _ending(last: Checkpoint, halts: Sequence[Halt]) -> tuple[Status, Failure | None]:
    halt, routes = halts[-1] if halts else {}, due(last.routes)
    for index, route in enumerate(routes):
        if (progress := halt.get(last.task_id(index))) and progress.error:
            return "failed", Failure(progress.error, node=(route.target,))
    if any(each.waiting for each in halt.values()):
        return "waiting", None
    return "stopped" if routes else "done", None


def _warnings(steps: Sequence[_Step], loaded: Loaded, left_out: set[str], merged: set[str]) -> Iterator[str]:
    nodes = {
        route.target
        for stored, each, _ in steps
        if not stored.ns
        for route in due(each.routes)
        if route.kind != "input"
    }
    if unknown := sorted(nodes - {node.id for node in loaded.shape.nodes}):
        yield f"The thread has nodes that {loaded.name} lacks: {', '.join(unknown)}. Is it of another graph?"
    if any(stored.version != VERSION for stored, _, _ in steps):
        yield "Some steps were saved before LangGraph 0.5. Their values are shown, but their tasks may be missing."
    for key in sorted(merged):
        yield f"{key!r} is a DeltaChannel. Its messages were merged by id, as LangGraph's reducers for messages do."
    yield from (f"Not imported: {what}." for what in sorted(left_out))
