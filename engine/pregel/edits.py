"""`update_state`: a checkpoint that a person makes in place of a step."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from ..checkpoint.records import STANDS_FOR, Checkpoint, Result, Route, Write, due, new_checkpoint_id
from ..constants import END, START
from ..errors import InvalidUpdateError, did_you_mean
from ..types import Overwrite, StateUpdate
from .drivers import Procedure
from .frame import Frame
from .in_place import put_edits_back
from .opening import attach_journal, carry_over, fold_pending, parents_of, restore_tasks, scope_of, stand_at
from .plan import plan
from .positions import caller_of
from .program import Node
from .routing import read_output
from .settings import inside
from .state import State
from .task import Task

if TYPE_CHECKING:
    from .loop import Run

_COPY, _INPUT = "__copy__", "__input__"

AskRouters = Callable[["Run", Task, Node, Frame], Procedure[list[Route]]]


def edit_state(run: Run, supersteps: Sequence[Sequence[StateUpdate]], ask: AskRouters) -> Procedure[None]:
    if not supersteps or not all(supersteps):
        raise ValueError("There is nothing to apply: give at least one superstep, and an update in each.")
    is_past = yield run.on_history(_open, run, supersteps[0][0].as_node)
    for updates in supersteps:
        as_node = updates[0].as_node
        if len(updates) > 1 and any(update.as_node in (None, END, _COPY, _INPUT) for update in updates):
            raise InvalidUpdateError("Several updates in one superstep must each name the node that makes them.")
        if as_node == _COPY:
            yield run.on_history(_copy, run, is_past)
            if isinstance(updates[0].values, list) and updates[0].values:
                yield from _act_as_nodes(run, [StateUpdate(*update) for update in updates[0].values], ask)
        elif as_node == _INPUT:
            route = Route("", run.program.entry, "input", None, (updates[0].values,))
            yield run.on_history(run.advance, "input", run.values, [route], run.checkpoint.held)
        elif as_node is None and run.checkpoint.id:
            yield from _edit_in_place(run, updates[0].values, is_past, ask)
        else:
            yield from _act_as_nodes(run, updates, ask)
        is_past = False


def _open(run: Run, as_node: str | None) -> bool:
    """Returns whether the step after the checkpoint has already been taken."""
    journal = attach_journal(run)
    assert journal
    row = journal.find(run.settings.checkpoint_id)
    stand_at(run, row)
    run.begin()
    if row is None:
        run.checkpoint = run.checkpoint._replace(step=-2 if as_node == _INPUT else -1)
        return False
    run.parents = run.parents or parents_of(run, row)
    run.settings.caller = caller_of(row)
    if as_node:
        # Acting as a node is the way past a pending node that has since been deleted.
        run.checkpoint = _without_lost_nodes(run.checkpoint, {END, *run.program.nodes})
    scope = scope_of(run)
    is_past = scope.outcome_of(row) is not None
    restore_tasks(run, {} if is_past else scope.halt_at(row))
    return is_past


def _without_lost_nodes(at: Checkpoint, nodes: set[str]) -> Checkpoint:
    routes, held = ([route for route in each if route.target in nodes] for each in (at.routes, at.held))
    ids = [at.task_id(index) for index, route in enumerate(due(at.routes)) if route.target in nodes]
    return at._replace(routes=routes, held=held, task_ids=ids)


def _copy(run: Run, is_past: bool) -> None:
    at = run.checkpoint
    run.advance("fork", run.values, at.routes, at.held, at.results, carried=() if is_past else run.tasks)


def _edit_in_place(run: Run, update: Any, is_past: bool, ask: AskRouters) -> Procedure[None]:
    """Changes values and keeps what is pending. Only a router's choice that nothing has acted on is made again."""
    program, at = run.program, run.checkpoint
    last = [result.node for result in at.results]
    node = program.nodes.get(last[0]) if len(last) == 1 else None
    writes, arrivals = read_output(program, node or program.nodes[program.entry], update, program.state.channels)
    fold_pending(run, {key for key, _ in writes})
    values = program.state.apply(run.values, writes, ends_step=False)
    kept, held = at.routes, at.held
    if node and node.routers and _may_choose_again(run):
        task = Task(node, Route("", node.name), at, 0, run.settings.ns)
        task.values = values
        arrivals += yield from ask(run, task, node, Frame(run, task))
        # A deferred node may have been called for long ago. It waits again, for whatever the router now chooses.
        deferred = [route for route in kept if route.target in program.deferred and not route.payload]
        held = [*held, *deferred]
        kept = [each for each in kept if (each.source, each.kind) != (node.name, "router") and each not in deferred]
    routes, held = plan(program, held, arrivals, kept)
    carried = () if is_past else carry_over(run.tasks, routes)
    checkpoint_id = new_checkpoint_id(at.id)
    for each in carried:
        if each and not each.node.subgraph:
            each.mark_edited()
        elif each:
            yield from _edit_waiting_subgraph(run, each, writes, checkpoint_id, ask)
    results = [Result(name, () if index else writes) for index, name in enumerate(last or [START])]
    yield run.on_history(
        lambda: run.advance("update", values, routes, held, results, carried=carried, id=checkpoint_id)
    )


def _may_choose_again(run: Run) -> bool:
    begun = {
        task.node.name
        for task in run.tasks
        if task.writes is not None or task.questions or task.subgraphs or task.calls
    }
    return not any(
        route.kind == "input"
        or (route.target in begun and (route.kind == "router" or route.target in run.program.deferred))
        for route in run.checkpoint.routes
    )


def _edit_waiting_subgraph(
    run: Run, task: Task, writes: Sequence[Write], checkpoint_id: str, ask: AskRouters
) -> Procedure[None]:
    """A subgraph hands its copy of each shared key back when it ends, which would undo an edit made only outside."""
    subgraph = task.node.subgraph
    if not subgraph or task.route.payload or task.writes is not None or task.ns not in task.subgraphs:
        return
    shared = [
        (key, _passed_down(run.program.state, subgraph.program.state, key, value))
        for key, value in writes
        if key in subgraph.program.input.keys and key in task.node.view.keys
    ]
    if shared:
        frame = Frame(run, task)
        inner = type(run)(subgraph, inside(subgraph, frame, frame.config), is_async=run.is_async)
        scope = scope_of(run)._replace(ns=inner.settings.ns)
        row = yield run.on_history(scope.position, task.ns, inner.parents, task.subgraphs[task.ns])
        inner.settings.checkpoint_id, inner.parents[run.settings.ns] = row.checkpoint.id, checkpoint_id
        yield from edit_state(inner, [[StateUpdate(shared[0][1] if subgraph.program.state.is_root else shared)]], ask)


def _passed_down(outer: State, inner: State, key: str, write: Any) -> Any:
    """What replaces a value outside replaces it inside too, whichever of the two graphs gives the key a reducer."""
    if type(write) is Overwrite:
        return inner.replacing(key, write.value)
    return write if outer.reduces(key) else inner.replacing(key, write)


def _act_as_nodes(run: Run, updates: Sequence[StateUpdate], ask: AskRouters) -> Procedure[None]:
    """Takes a step whose tasks returned the given values. They, and any that had finished, decide what comes next."""
    program, at = run.program, run.checkpoint
    finished = [task for task in run.tasks if task.finished]
    replaced = {update.as_node for update in updates}
    stood_for = _tasks_stood_for(run.tasks, updates)
    arrivals = [route for task in finished if task.id not in stood_for for route in task.routes]
    memory = {**at.memory, **{ns: reached for task in run.tasks for ns, reached in task.memory.items()}}
    put_edits_back(run)
    run.tasks = finished
    fold_pending(run, program.state.keys)
    results: list[Result] = []
    tasks: list[Task] = []
    for values, as_node, _ in updates:
        if as_node == END and values is None:
            continue
        node = program.nodes.get(as_node or START)
        if node is None:
            raise InvalidUpdateError(f"Node {as_node!r} does not exist. {did_you_mean(as_node, program.nodes)}")
        tasks.append(Task(node, Route("", node.name), at, len(tasks), run.settings.ns))
        tasks[-1].writes, tasks[-1].routes = read_output(program, node, values, program.state.channels)
    run.tasks = tasks
    for task, task_id in zip(tasks, stood_for, strict=False):
        routed = (yield from ask(run, task, task.node, Frame(run, task))) if task.node.routers else ()
        arrivals += [*task.node.edges, *task.routes, *routed]
        results.append(Result(task.node.name, task.writes or (), notes={STANDS_FOR: task_id} if task_id else None))
    if len(tasks) == 1 and tasks[0].values is not None:
        after = tasks[0].values
    else:
        after = program.state.apply(run.values, [write for result in results for write in result.writes])
    done = replaced | {task.node.name for task in finished}
    routes, held = _plan_after_acting(run, done, arrivals) if tasks else ((), ())
    yield run.on_history(lambda: run.advance("update", after, routes, held, results, memory=memory))


def _tasks_stood_for(tasks: Sequence[Task], updates: Sequence[StateUpdate]) -> list[str | None]:
    """For each update, the task that it names or else its node's next one, those that have not finished first."""
    named = {update.task_id for update in updates}
    unnamed: dict[str | None, list[str]] = {}
    for task in sorted(tasks, key=lambda task: task.finished):
        if task.id not in named:
            unnamed.setdefault(task.node.name, []).append(task.id)
    turns = {node: iter(ids) for node, ids in unnamed.items()}
    return [update.task_id or next(turns.get(update.as_node, iter(())), None) for update in updates]


def _plan_after_acting(run: Run, done: set[str | None], arrivals: list[Route]) -> tuple[list[Route], Sequence[Route]]:
    """Pending tasks are dropped, except a complete join's and a deferred node's, which nothing would call for again."""
    at, deferred = run.checkpoint, run.program.deferred
    pending = [route for route in at.routes if route.target not in done and not route.payload]
    waits_again = {route.target for route in arrivals if route.kind != "join" and not route.payload}
    kept = [route for route in pending if route.kind == "join" or route.target in deferred - waits_again]
    routes, held = plan(run.program, at.held, [route for route in arrivals if route not in kept])
    return [*kept, *routes], held
