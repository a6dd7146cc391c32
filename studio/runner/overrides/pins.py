"""Makes pins from history, and readies them to be remembered."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from engine.checkpoint.call_records import Call, Response
from engine.checkpoint.records import Tree, Write
from engine.worker.protocol.pins import Pin
from engine.worker.protocol.shape import NodePath
from studio.runner.overrides.secret_filter import SecretFilter
from studio.runner.threads.moment import Moment
from studio.runner.threads.tasks import TaskRecord, finished_tasks, pending_tasks
from studio.runner.threads.thread import Step, Thread
from studio.values.messages import read_message
from studio.values.plain import plain

Visit = tuple[Step, list[TaskRecord]]
"""A step, and those of its tasks that are one node's. A `Send` may make several."""

_MODEL_KINDS = ("chat", "text")


def last_visit(thread: Thread, step: Step | None, node: NodePath) -> Visit | None:
    """The latest, up to this step, at whatever depth the node and the step lie."""
    while step:
        if _leads_to(step, node) and (found := _visit_within(thread, step, node)):
            return found
        step = step.outer
    return None


def _visit_within(thread: Thread, step: Step, node: NodePath) -> Visit | None:
    name, is_own = node[len(step.path)], step.path == node[:-1]

    def inside(tasks: list[TaskRecord], *, finished: bool) -> Visit | None:
        ends = (end for task in tasks for end in thread.inner_steps(task.before, task.id, finished=finished))
        return next(filter(None, (_visit_within(thread, end, node) for end in ends if _leads_to(end, node))), None)

    under_way = [] if is_own else [task for task in pending_tasks(thread, step) if task.path[-1] == name]
    if found := inside(under_way, finished=False):
        return found
    for each in step.lineage():
        if any(result.node == name for result in each.checkpoint.results):
            tasks = [task for task in finished_tasks(thread, each) if task.path[-1] == name]
            if tasks and (found := (each, tasks) if is_own else inside(tasks, finished=True)):
                return found
    return None


def _leads_to(step: Step, node: NodePath) -> bool:
    return step.path == node[:-1][: len(step.path)]


def output_of(thread: Thread, made: Step, task: TaskRecord) -> Pin:
    """What a task gave, as history has it. The worker's `TakePin` frees that from its own step."""
    routes = [route for route in (*thread.routes_after(made), *made.checkpoint.held) if route.kind == "goto"]
    targets = [
        {"node": route.target, "arg": route.payload[0]} if route.payload else route.target
        for route in routes
        if route.source == task.path[-1]
    ]
    # History does not say which of a node's parallel tasks chose a route.
    is_alone = sum(result.node == task.path[-1] for result in made.checkpoint.results) == 1
    goto = targets if is_alone else [each for at, each in enumerate(targets) if each not in targets[:at]]
    return Pin(task.path, "output", _updates_in(task.writes), tuple(goto))


def model_calls_of(thread: Thread, moment: Moment, node: NodePath) -> list[Call]:
    """Those of the node's task that has failed or is waiting, or else of its last visit."""
    visit = last_visit(thread, moment.step, node)
    tasks = [task for task in moment.pending if task.path == node and task.status != "next"]
    calls = (thread.calls.of_task(task.before, task.id) for task in [*tasks, *(visit[1] if visit else ())])
    return next(filter(None, ([call for call in each if is_pinnable(call)] for each in calls)), [])


def is_pinnable(call: Call) -> bool:
    return call.kind in _MODEL_KINDS


def reply_of(thread: Thread, call: Call, response: Response) -> Pin:
    """Where the task called models more than once, the pin answers only this one of its calls."""
    same_try = [
        each
        for each in thread.calls.all()
        if is_pinnable(each) and (each.origins[0], each.run) == (call.origins[0], call.run) and each.ending != "failed"
    ]
    number = 1 + sum(each.started < call.started for each in same_try)
    value = _reply_in(call, response)
    is_one_of_several = len(same_try) > (call in same_try)
    # A model that always calls a tool would never let its agent end.
    return Pin(tuple(call.node), "reply", value, call=number if is_one_of_several else 0, once="tool_calls" in value)


def remembered(pin: Pin, secret_filter: SecretFilter) -> Pin:
    whole = {"value": pin.value, "goto": list(pin.goto)}
    kept = secret_filter.without_secrets(whole)
    return pin if kept == whole else replace(pin, value=kept["value"], goto=tuple(kept["goto"]), lost_secret=True)


def after_renames(pin: Pin, renamed: Mapping[NodePath, NodePath]) -> Pin:
    def follow(target: Any) -> Any:
        if isinstance(target, dict):
            return {**target, "node": follow(target.get("node"))}
        return renamed.get((*pin.node[:-1], target), (target,))[-1] if isinstance(target, str) else target

    return replace(pin, node=renamed.get(pin.node, pin.node), goto=tuple(map(follow, pin.goto)))


def _updates_in(writes: Sequence[Write]) -> Tree:
    updates: list[dict[str, Tree]] = [{}]
    for key, value in writes:
        if key in updates[-1]:
            updates.append({})
        updates[-1][key] = value
    return updates if len(updates) > 1 else updates[0]


def _reply_in(call: Call, response: Response) -> dict[str, Tree]:
    if not response.reply:
        return {}
    if call.kind == "text":
        return {"text": response.reply[0]}
    calls = [{"name": each["name"], "args": each["args"]} for each in plain(response.reply).get("tool_calls", ())]
    return {name: part for name, part in (("text", read_message(response.reply).text), ("tool_calls", calls)) if part}
