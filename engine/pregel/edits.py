"""`update_state`: a checkpoint that a person makes in place of a step."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ..checkpoint.records import Result, Route, Write, new_checkpoint_id
from ..constants import END, START
from ..errors import InvalidUpdateError, did_you_mean
from ..types import StateUpdate
from .drivers import Procedure
from .execute import ask_routers
from .frame import Frame
from .opening import attach_journal, carry_over, restore_tasks, stand_at
from .plan import plan
from .routing import read_output
from .task import Task

if TYPE_CHECKING:
    from .loop import Run

_COPY, _INPUT = "__copy__", "__input__"


def edit_state(run: Run, supersteps: Sequence[Sequence[StateUpdate]]) -> Procedure[None]:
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
                yield from _act_as_nodes(run, [StateUpdate(*update) for update in updates[0].values])
        elif as_node == _INPUT:
            route = Route("", START, "input", None, (updates[0].values,))
            yield run.on_history(run.advance, "input", run.values, [route], run.checkpoint.held)
        elif as_node is None and run.checkpoint.id:
            yield from _edit_in_place(run, updates[0].values, is_past)
        else:
            yield from _act_as_nodes(run, updates)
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
    run.parents = run.parents or dict(row.checkpoint.parents)
    run.settings.caller = row.checkpoint.caller or row.ns
    if as_node:
        # Acting as a node is the way past a pending node that has since been deleted.
        routes = [route for route in run.checkpoint.routes if route.target in run.program.nodes]
        run.checkpoint = run.checkpoint if len(routes) == len(run.checkpoint.routes) else _with_only(run, routes)
    at = (journal.thread, journal.ns, row.checkpoint.id)
    is_past = journal.history.first_child(*at, source="loop") is not None
    restore_tasks(run, {} if is_past else journal.history.last_halt(*at))
    return is_past


def _with_only(run: Run, routes: Sequence[Route]) -> Any:
    from ..checkpoint.records import due

    ids = {id(route): run.checkpoint.task_id(index) for index, route in enumerate(due(run.checkpoint.routes))}
    return run.checkpoint._replace(routes=routes, task_ids=[ids[id(route)] for route in due(routes)])


def _copy(run: Run, is_past: bool) -> None:
    at = run.checkpoint
    run.advance("fork", run.values, at.routes, at.held, at.results, carried=() if is_past else run.tasks)


def _edit_in_place(run: Run, update: Any, is_past: bool) -> Procedure[None]:
    """Changes values and keeps what is pending. Only a router's choice that nothing has acted on is made again."""
    program, at = run.program, run.checkpoint
    last = list(dict.fromkeys(result.node for result in at.results))
    node = program.nodes.get(last[0]) if len(last) == 1 else None
    writes, arrivals = read_output(program, node or program.nodes[START], update, program.state.channels)
    _fold_finished(run)
    values = program.state.apply(run.values, writes, ends_step=False)
    kept, held = at.routes, at.held
    acted_on = {task.node.name for task in run.tasks if task.finished or task.questions or task.subgraphs}
    if node and node.routers and not any(route.kind == "router" and route.target in acted_on for route in kept):
        task = Task(node, Route("", node.name), at, 0, run.settings.ns)
        task.values = values
        arrivals += yield from ask_routers(run, task, node, Frame(run, task))
        kept, held = (
            [each for each in routes if (each.source, each.kind) != (node.name, "router")] for routes in (kept, held)
        )
    routes, held = plan(program, held, arrivals, kept)
    carried = () if is_past else carry_over(run.tasks, routes)
    checkpoint_id = new_checkpoint_id(at.id)
    for each in carried:
        if each and not each.finished:
            yield from _edit_waiting_subgraph(run, each, writes, checkpoint_id)
    results = [Result(name, () if index else writes) for index, name in enumerate(last or [START])]
    yield run.on_history(
        lambda: run.advance("update", values, routes, held, results, carried=carried, id=checkpoint_id)
    )


def _edit_waiting_subgraph(run: Run, task: Task, writes: Sequence[Write], checkpoint_id: str) -> Procedure[None]:
    """A subgraph hands its copy of each shared key back when it ends, which would undo an edit made only outside."""
    subgraph = task.node.subgraph
    if not subgraph or task.route.payload or task.ns not in task.subgraphs:
        return
    shared = [
        (key, value) for key, value in writes if key in subgraph.program.input.keys and key in task.node.view.keys
    ]
    if shared:
        from .settings import inside

        frame = Frame(run, task)
        settings = replace(inside(subgraph, frame, frame.config), checkpoint_id=task.subgraphs[task.ns])
        inner = type(run)(subgraph, settings, is_async=run.is_async)
        inner.parents[run.settings.ns] = checkpoint_id
        yield from edit_state(inner, [[StateUpdate(shared[0][1] if subgraph.program.state.is_root else shared)]])


def _act_as_nodes(run: Run, updates: Sequence[StateUpdate]) -> Procedure[None]:
    """Takes a step whose tasks returned the given values. They, and any that had finished, decide what comes next."""
    program, at = run.program, run.checkpoint
    arrivals = [route for task in run.tasks if task.finished for route in task.routes]
    _fold_finished(run)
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
    for task in tasks:
        routed = (yield from ask_routers(run, task, task.node, Frame(run, task))) if task.node.routers else ()
        arrivals += [*task.node.edges, *task.routes, *routed]
        results.append(Result(task.node.name, task.writes or ()))
    if len(tasks) == 1 and tasks[0].values is not None:
        after = tasks[0].values
    else:
        after = program.state.apply(run.values, [write for result in results for write in result.writes])
    routes, held = plan(program, at.held, arrivals) if tasks else ((), ())
    yield run.on_history(run.advance, "update", after, routes, held, results)


def _fold_finished(run: Run) -> None:
    """The state that a person edits is the one they were shown, which has the finished tasks' writes in it."""
    finished = [task for task in run.tasks if task.finished]
    writes = [write for task in finished for write in task.writes or ()]
    run.values = run.program.state.apply(run.values, writes, ends_step=False)
    for task in finished:
        task.writes = []
