"""Runs one task: its node, under the node's policies, and then its routers."""

from __future__ import annotations

from functools import partial
from time import perf_counter_ns
from typing import TYPE_CHECKING, Any

from ..checkpoint.records import Question, Route
from ..clock import time
from ..errors import GraphBubbleUp, GraphInterrupt, NodeError, NodeInterrupt, ParentCommand
from ..types import UNNAMED_INTERRUPT, Command
from .drivers import Procedure, sleeping
from .frame import Frame
from .program import Node
from .routing import answered_routes, read_output
from .task import Task

if TYPE_CHECKING:
    from .loop import Run


def execute(run: Run, task: Task) -> Procedure[None]:
    """However the task ends, that is recorded on it and nothing is raised."""
    node, observer = task.node, run.settings.observer
    task.error, task.started_at = None, time()
    started = perf_counter_ns()
    try:
        if observer:
            observer.task_started(run, task)
        if node.retry or node.handler:
            yield from run_with_policies(run, task)
        else:
            yield from _attempt(run, task, node, Frame(run, task))
        task.finished, task.questions = True, ()
    except GraphInterrupt as halt:
        _record_questions(run, task, halt)
    except BaseException as error:
        task.raised = error
        if isinstance(error, (Exception, SystemExit)) and not isinstance(error, GraphBubbleUp):
            task.error = repr(error)
    task.microseconds = (perf_counter_ns() - started) // 1000
    if observer:
        observer.task_ended(run, task)


def run_with_policies(run: Run, task: Task) -> Procedure[None]:
    node = task.node
    try:
        yield from _retry(run, task, node, None)
    except GraphBubbleUp:
        raise
    except Exception as error:
        if node.handler is None:
            raise
        task.writes = task.values = None
        if run.streams:
            run.streams.report_result(task, error)
        yield from _retry(run, task, node.handler, NodeError(node.name, error))
        task.handled_by = node.handler.name


def _retry(run: Run, task: Task, node: Node, handled: NodeError | None) -> Procedure[None]:
    attempt = 1
    while True:
        frame = Frame(run, task).part(node.name) if handled else Frame(run, task)
        frame.attempt, frame.error = attempt, handled
        try:
            return (yield from _attempt(run, task, node, frame))
        except GraphBubbleUp:
            raise
        except Exception as error:
            policy = next((policy for policy in node.retry if policy.covers(error)), None)
            if policy is None or attempt >= policy.max_attempts:
                raise
        yield sleeping(policy.wait_after(attempt))
        attempt += 1


def _attempt(run: Run, task: Task, node: Node, frame: Frame) -> Procedure[None]:
    program, span, output = run.program, None, None
    try:
        if node.action is None:
            output = task.route.payload[0]
            if run.trace and node.routers:
                span = yield from run.trace.start_node(frame, node, output)
            if task.writes is None:
                task.writes, task.routes = read_output(program, node, output, program.input.keys)
        # The writes are there already where only a router failed last time. Then the node is not run again.
        elif task.writes is None:
            input = run.input_of(task)
            if run.trace:
                span = yield from run.trace.start_node(frame, node, input)
            output = yield from (_call_cached if node.cache else _call)(run, node, input, frame)
            if run.streams:
                run.streams.node_returned(frame, input, output)
            task.writes, task.routes = read_output(program, node, output, program.state.channels)
            # A subtask's one write is its result. What it pushed goes to its caller.
            if task.pushed and not task.caller:
                task.writes, task.pushed = [*frame.pushed, *task.writes], []
            if run.settings.observer:
                run.settings.observer.node_returned(run, task, input, output)
        routed = (yield from ask_routers(run, task, node, frame)) if node.routers else ()
        if task.subtasks:
            yield from _finish_subtasks(task, None)
    except BaseException as error:
        task.pushed = []
        yield from _finish_subtasks(task, error)
        if span:
            yield span.fail(error)
        is_fault = isinstance(error, Exception) and not isinstance(error, GraphBubbleUp)
        if is_fault and run.settings.observer and (pause := run.settings.observer.task_raised(run, task, error)):
            yield pause
        raise
    task.routes = [*node.edges, *task.routes, *routed] if routed or task.routes else node.edges
    if span:
        yield from span.finish(output)


def _finish_subtasks(task: Task, ending: BaseException | None) -> Procedure[None]:
    subtasks, task.subtasks = task.subtasks, None
    if subtasks:
        yield from subtasks.finish(ending)


def _call(run: Run, node: Node, input: Any, frame: Frame) -> Procedure[Any]:
    assert node.action
    try:
        if node.timeout:
            from .timeouts import call_with_timeout

            if node.action.is_only_sync or not (run.is_async or node.action.is_only_async):
                raise ValueError(f"{node.name!r} has a timeout, so it must be async and run with ainvoke or astream.")
            return (yield node.action.call, partial(call_with_timeout, node), (input, frame))
        if node.subgraph:
            return (yield from node.subgraph.run_inside(frame, input))
        return (yield node.action.call, node.action.acall, (input, frame))
    except ParentCommand as raised:
        return Command(update=raised.args[0].update, goto=raised.args[0].goto)


def _call_cached(run: Run, node: Node, input: Any, frame: Frame) -> Procedure[Any]:
    from hashlib import blake2b

    cache, policy = run.settings.cache, node.cache
    if cache is None or policy is None:
        return (yield from _call(run, node, input, frame))
    given = policy.key_func(input)
    key = (node.cache_namespace, blake2b(given if isinstance(given, bytes) else given.encode()).hexdigest())
    found = yield cache.get, cache.aget, ([key],)
    if key in found:
        frame.task.cached = True
        return found[key]
    output = yield from _call(run, node, input, frame)
    yield cache.set, cache.aset, ({key: (output, policy.ttl)},)
    return output


def ask_routers(run: Run, task: Task, node: Node, frame: Frame) -> Procedure[list[Route]]:
    """A router sees the state with its own node's writes, and with none of the other tasks'."""
    state = run.program.state
    if task.values is None:
        # A lone task's view is the step's outcome, so its reducers need not run twice.
        apply = state.apply if len(run.tasks) == 1 and not node.handler else state.preview
        task.values = apply(run.values, task.writes or ())
    routes: list[Route] = []
    for router in node.routers:
        input = state.show(task.values, router.view or node.view, run.checkpoint.step + 1, run.steps_left)
        if run.trace:
            answer = yield from run.trace.call_router(frame, router, input)
        else:
            answer = yield router.action.call, router.action.acall, (input, frame)
        routes += answered_routes(run.program, router, answer)
    if len(run.tasks) > 1:
        task.values = None
    return routes


def _record_questions(run: Run, task: Task, halt: GraphInterrupt) -> None:
    from .questions import next_question_id

    unnamed = Frame(run, task).part("raised")
    task.halted, task.takes_answer = True, not isinstance(halt, NodeInterrupt)
    # If a router asked, its node starts again with it, so that their questions are numbered as before.
    task.writes = task.values = None
    task.questions = [
        Question(
            next_question_id(unnamed) if each.id == UNNAMED_INTERRUPT else each.id, each.value, each.response_schema
        )
        for each in halt.args[0]
    ]
    for question in task.questions:
        task.answers.pop(question.id, None)
