"""Checks that a thread file's records fit together, so that whatever opens can be browsed to its last step."""

import struct
from collections import Counter
from functools import cache
from typing import Any

from pydantic import ValidationError

from engine.checkpoint.call_records import Request, Response
from engine.checkpoint.differences import weight
from engine.checkpoint.records import Tree, due
from engine.checkpoint.rows import to_json
from engine.checkpoint.shared_parts import put_together
from engine.checkpoint.states import FROM_ENCLOSING
from engine.constants import END, START
from engine.worker.protocol.shape import GraphShape
from studio.json_text import parts_of
from studio.runner.adapters import adapter_for
from studio.runner.sharing.contents import SharedStep, SharedThread
from studio.runner.sharing.envelope import MOST_BYTES, InvalidContents
from studio.runner.sharing.tree_checks import DEEPEST, Patcher, check_value, only_picks

_DEEPEST_SUBGRAPH = 32
_MOST_NODES = 10_000
_MOST_PUT_TOGETHER = 10 * MOST_BYTES
_MALFORMED = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError, struct.error)


def checked(contents: Any) -> SharedThread:
    try:
        thread = SharedThread.model_validate(contents)
        _check_runs(thread)
        _check_steps(thread)
        _check_calls(thread)
        _check_loose_values(thread)
    except InvalidContents:
        raise
    except ValidationError as error:
        raise InvalidContents(_first_fault(error)) from error
    except RecursionError:
        raise InvalidContents("it is nested too deeply") from None
    except _MALFORMED as error:
        raise InvalidContents("its records do not fit together") from error
    return thread


def _first_fault(error: ValidationError) -> str:
    fault = error.errors(include_input=False)[0]
    # The place holds the file's own keys, and a terminal obeys what it is sent.
    place = ascii(".".join(map(str, fault["loc"]))[:80])[1:-1] or "its contents"
    cause = fault.get("ctx", {}).get("error")
    return f"{cause} ({place})" if isinstance(cause, InvalidContents) else f"{place} is missing or malformed"


def _check_runs(thread: SharedThread) -> None:
    for shape in thread.shapes:
        if _nodes_in(adapter_for(GraphShape).validate_python(shape), 0) > _MOST_NODES:
            raise InvalidContents(f"a graph has more than {_MOST_NODES:,} nodes")
    if any(run.shape >= len(thread.shapes) or run.status == "running" for run in thread.runs):
        raise InvalidContents("a run has no graph, or has not ended")
    calls = [each.call for each in thread.calls]
    for records in (thread.runs, thread.steps, calls, thread.store_writes, thread.store_jumps):
        if len({each.id for each in records}) < len(records):
            raise InvalidContents("two records have the same id")


def _nodes_in(shape: GraphShape, depth: int) -> int:
    names = {START, END, *(node.id for node in shape.nodes)}
    ends = {end for edge in shape.edges for end in (edge.source, edge.target)}
    if depth > _DEEPEST_SUBGRAPH or len(names) != len(shape.nodes) + 2 or not ends <= names:
        raise InvalidContents("a graph's nodes and edges do not fit together")
    return sum(1 + (_nodes_in(node.subgraph, depth + 1) if node.subgraph else 0) for node in shape.nodes)


def _check_steps(thread: SharedThread) -> None:
    """Rebuilds every state once, and keeps each only while a later step needs it."""
    patcher, heaviest = Patcher(), weight([step.change for step in thread.steps])
    ids = {step.id for step in thread.steps}
    needed = Counter(id for step in thread.steps for id in (step.parent, _outer_of(step)))
    earlier: dict[str, SharedStep] = {}
    states: dict[str | None, Tree] = {}
    for step in thread.steps:
        _check_place(step, earlier, ids)
        before, enclosing = states.get(step.parent, {}), states.get(_outer_of(step), {})
        state = _state_of(step, before, enclosing, patcher)
        for route in step.routes:
            patcher.check_quoting(list(route.payload), enclosing if route.kind == "input" else state, heaviest)
        check_value([list(route.payload) for route in step.held])
        check_value(step.metadata)
        for result in step.results:
            check_value(result.notes and dict(result.notes))
            for key, patch in result.writes:
                if patch and patch[0] == "=":
                    patcher.check_quoting(patcher.patched(None, patch), state, heaviest)
                else:
                    written = patcher.patched(state.get(key), patch)
                    if not only_picks(patch):
                        check_value(written, state.get(key))
        earlier[step.id], states[step.id] = step, state
        needed.subtract([step.parent, _outer_of(step)])
        for id in (step.parent, _outer_of(step), step.id):
            if not needed[id]:
                states.pop(id, None)
    if all(step.ns for step in thread.steps):
        raise InvalidContents("it has no step of its outermost graph")
    for note in thread.progress:
        inner = [earlier[id] for id in note.progress.subgraphs.values() if id in earlier]
        if any(len(step.parents) <= len(earlier[note.checkpoint].parents) for step in inner):
            raise InvalidContents("a task's subgraph does not lie inside it")


def _outer_of(step: SharedStep) -> str | None:
    return next(reversed(step.parents.values()), None)


def _check_place(step: SharedStep, earlier: dict[str, SharedStep], ids: set[str]) -> None:
    parent, outer = earlier.get(step.parent or ""), earlier.get(_outer_of(step) or "")
    if step.parent and not (parent and parent.ns == step.ns and parent.id < step.id):
        raise InvalidContents("a step's parent is missing")
    if len(step.parents) > _DEEPEST_SUBGRAPH:
        raise InvalidContents(f"its subgraphs are nested more than {_DEEPEST_SUBGRAPH} deep")
    is_inside = outer and step.parents.get(outer.ns) == outer.id and len(outer.parents) < len(step.parents)
    if (_outer_of(step) in ids and not is_inside) or (step.parents and not step.ns):
        raise InvalidContents("a subgraph's step does not lie inside another step")
    if not all(part.count(":") < 2 for part in (step.caller or step.ns).split("|")):
        raise InvalidContents("a subgraph's name is malformed")
    if step.task_ids and len(step.task_ids) < len(due(step.routes)):
        raise InvalidContents("a task has no id")
    if parent and step.source == "loop" and len(step.results) > len(due(parent.routes)):
        raise InvalidContents("a step has results of tasks that were not due")


def _state_of(step: SharedStep, before: Tree, enclosing: Tree, patcher: Patcher) -> Tree:
    change = step.change
    if step.ns and change and change[0] == "{":
        borrowed = {key: patch[1] for key, patch in change[1].items() if patch[0] == FROM_ENCLOSING}
        given = {key: ["=", patcher.patched(enclosing[key], patch)] for key, patch in borrowed.items()}
        change = ["{", change[1] | given, *change[2:]]
        state, before = patcher.patched(before, change), before | {key: enclosing[key] for key in borrowed}
    else:
        state = patcher.patched(before, change)
    if type(state) is not dict or "$" in state:
        raise InvalidContents("a state is not a dict")
    check_value(state, before)
    return state


def _check_calls(thread: SharedThread) -> None:
    """Parts are shared by calls, and by each other, so each is measured and checked once."""

    @cache
    def text_of(digest: str) -> str:
        return to_json(thread.parts[digest])

    @cache
    def size_of(digest: str) -> int:
        return len(text_of(digest)) + referred_size(thread.parts[digest], 0)

    def referred_size(tree: Tree, depth: int) -> int:
        if depth > DEEPEST:
            raise RecursionError
        if type(tree) is dict and tree.get("$") in ("parts", "lines"):
            return sum(map(size_of, tree["v"]))
        return sum(referred_size(item, depth + 1) for item in parts_of(tree))

    @cache
    def check_items(digest: str) -> None:
        part = thread.parts[digest]
        if not (type(part) is list or _is_shared_list(part)):
            raise InvalidContents("a part of a call is malformed")
        checked_field(part)

    def checked_field(field: Tree) -> Tree:
        if _is_shared_list(field):
            for digest in field["v"]:
                check_items(digest)
            return []
        check_value(whole := put_together(field, text_of))
        return whole

    sizes = [referred_size([each.request, each.response], 0) for each in thread.calls]
    nested = (field for each in thread.calls for field in (*each.request, *each.response) if not _is_shared_list(field))
    unshared = [*nested, *(part for part in thread.parts.values() if type(part) is list)]
    if max(sizes, default=0) > MOST_BYTES or referred_size(unshared, 0) > _MOST_PUT_TOGETHER:
        raise InvalidContents(f"its calls would grow past {MOST_BYTES // 10**6} MB")
    for each in thread.calls:
        for record, fields in ((Request, each.request), (Response, each.response)):
            adapter_for(record).validate_python(list(map(checked_field, fields)))


def _is_shared_list(field: Tree) -> bool:
    return type(field) is dict and field.get("$") == "parts"


def _check_loose_values(thread: SharedThread) -> None:
    for note in thread.progress:
        progress = note.progress
        asked = [question.value for question in progress.questions]
        written = [tree for _, tree in progress.writes or ()]
        sent = [tree for route in progress.routes for tree in route.payload]
        for tree in (*asked, *written, *sent, *progress.answers.values(), *progress.calls.values(), progress.notes):
            check_value(tree)
        for question in progress.questions:
            adapter_for(dict[str, Any] | None).validate_python(question.schema)
    for write in thread.store_writes:
        check_value(write.value)
    for run in thread.runs:
        check_value([run.settings.context, run.settings.config])
