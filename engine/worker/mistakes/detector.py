"""Looks at what each node returned and at what each step made of it, and notes mistakes on the task that made them.

Notes are stored with the step. A cause is noted once in a run, however often a loop repeats it.
"""

from __future__ import annotations

import traceback
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from operator import is_
from pathlib import Path
from typing import Any

from ...channels import BinaryOperatorAggregate, LastValue
from ...checkpoint.records import tag_of
from ...constants import MISSING, START
from ...errors import did_you_mean
from ...pregel.loop import Run
from ...pregel.state import Values
from ...pregel.task import Task
from ...schema_classes import is_model
from ...types import Command
from ..failures import is_project_file
from ..protocol.faults import Mistake, MistakeKind
from ..protocol.shape import NodePath, Place
from ..secrets import without_secrets
from . import lines
from .double_triggers import DoubleTriggers
from .hints import hint_text, keys_with_defaults, wrong_type

# Finding a change in place means going over the whole state again, so a long loop is only sampled.
_VISITS_ALL_SEARCHED = 25
_VISITS_BETWEEN_SEARCHES = 10


class MistakeDetector:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._double_triggers = DoubleTriggers()
        self.begin()

    def begin(self) -> None:
        self._seen: set[tuple[MistakeKind, NodePath, str]] = set()
        self._visits: Counter[int] = Counter()
        self._checked_items: set[tuple[int, type]] = set()
        self._returns: dict[int, tuple[Any, Any]] = {}

    def node_returned(self, task: Task, input: Any, output: Any) -> None:
        # They are looked at once the task has ended, so that its time is all its own.
        # A `@task` call writes no state, and its end is never reported.
        if not task.caller:
            self._returns[id(task)] = input, output

    def task_ended(self, run: Run, task: Task) -> None:
        input, output = self._returns.pop(id(task), (None, None))
        if task.writes is None or task.node.writes_of or run.program.state.is_root:
            return
        # The user's objects may raise when they are compared or printed, and that must not fail their run.
        with suppress(Exception):
            if type(output) is not dict or len(output) != len(task.writes):
                self._find_dropped_keys(run, task, output)
            if type(input) is dict and not task.route.payload:
                self._find_lost_assignments(run, task, input)

    def step_ended(self, run: Run, values: Values) -> None:
        """`values` are those that the step is about to commit."""
        first = run.tasks[0]
        if first.node.writes_of:
            return
        with suppress(Exception):
            self._find_second_triggers(run)
            if first.node.name == START:
                self._find_ignored_defaults(run, first)
            else:
                self._find_changes_in_place(run, values)
            for task in run.tasks:
                for key, written in task.writes or ():
                    self._check_type(run, task, key, written, values)
                    if type(written) is list:
                        self._check_for_doubles(run, task, key, written, values)

    def sent_in_a_replay(self, run: Run, task: Task, address: str, *, is_surely_the_tasks: bool) -> None:
        """Called on the thread that sends. One that runs none of the project's code may be a tracer's."""
        if ("live call", run.path_of(task), address) in self._seen:
            return
        stack = (Place(frame.f_code.co_filename, line) for frame, line in traceback.walk_stack(None))
        place = next(filter(self._in_project, stack), None)
        if (place or is_surely_the_tasks) and self._is_new("live call", run, task, address):
            detail = (
                f"Its request to {address} was really made, since only LangChain's models and tools have records. "
                "Call through one of those, or pin the node's output."
            )
            self._note("live call", run, task, address, "reached the network in a recorded replay", detail, place)

    def _find_dropped_keys(self, run: Run, task: Task, output: Any) -> None:
        node, keys = task.node, run.program.state.channels
        # A hand-off from a subgraph often carries all the state that its tool was shown.
        nodes = (node, *(node.subgraph.nodes.values() if node.subgraph else ()))
        managed = {key for each in nodes for key, _ in each.view.managed}
        for key in _keys_in(output):
            if key in keys or key in managed or not self._is_new("dropped key", run, task, key):
                continue
            place = self._in_project(lines.line_that_writes(node, key))
            # A subgraph's private keys, or those of a Send, are meant to be left behind.
            passes_on = (
                node.subgraph or task.subgraphs or task.route.payload or not self._in_project(lines.start_of(node))
            )
            if place or not (passes_on and isinstance(output, dict)):
                detail = f"{key!r} was dropped. {did_you_mean(key, keys)}"
                self._note("dropped key", run, task, key, "wrote a key that the state lacks", detail, place)

    def _find_lost_assignments(self, run: Run, task: Task, input: dict[str, Any]) -> None:
        channels, values = run.program.state.channels, run.values
        for key, value in input.items():
            if value is values.get(key, MISSING) or key not in channels or not channels[key].stores_its_value:
                continue
            if all(key != name for name, _ in task.writes or ()) and self._is_new("changed in place", run, task, key):
                detail = f"It assigned to state[{key!r}] but did not return that key, so the change was lost."
                place = lines.line_that_changes(task.node, key)
                self._note("changed in place", run, task, key, "changed the state in place", detail, place)

    def _find_changes_in_place(self, run: Run, values: Values) -> None:
        assert run.journal
        node = id(run.tasks[0].node)
        self._visits[node] += 1
        if self._visits[node] > _VISITS_ALL_SEARCHED and self._visits[node] % _VISITS_BETWEEN_SEARCHES:
            return
        # A subgraph's own steps have been searched already.
        candidates = list({task.node.name: task for task in run.tasks if not task.node.subgraph}.values())
        if not candidates:
            return
        for key, (_, edited) in run.journal.edited_in_place(run.values).items():
            channel = run.program.state.channels.get(key)
            is_written = any(key == name for task in run.tasks for name, _ in task.writes or ())
            is_replaced = isinstance(channel, LastValue) or values.get(key) is run.values[key]
            is_described = tag_of(edited) == "opaque"
            if (is_written and is_replaced) or is_described or not channel or channel.ticks:
                continue
            places = ((task, lines.line_that_changes(task.node, key)) for task in candidates)
            task, place = next(((task, place) for task, place in places if place), (candidates[0], None))
            if self._is_new("changed in place", run, task, key):
                doubt = "" if place or len(run.tasks) == 1 else "or a task beside it "
                detail = (
                    f"{key!r} was altered where it stood, so no reducer or stream saw the change, and parallel tasks "
                    "share it. Make a copy, and return what should change."
                )
                self._note("changed in place", run, task, key, f"{doubt}changed the state in place", detail, place)

    def _check_type(self, run: Run, task: Task, key: str, written: Any, values: Values) -> None:
        channel = run.program.state.channels.get(key)
        is_input = task.node.name == START
        if not isinstance(channel, (LastValue, BinaryOperatorAggregate)) or type(written) is channel.typ:
            return
        # Pydantic converts what it can and raises at the rest. A subgraph passes on values that were checked already.
        if is_model(_schema_of(run)) or task.node.subgraph or (is_input and run.outer):
            return
        # A chat writes the same few classes of message at every step, and their hint is a long union.
        if type(written) is list and len(written) == 1 and type(written[0]) is not str:
            item = id(channel), type(written[0])
            if item in self._checked_items:
                return
            self._checked_items.add(item)
        # A reducer may take other types than it gives, so a write is at fault only if it spoilt the result.
        wrong = wrong_type(values.get(key), channel.typ)
        if wrong and wrong_type(written, channel.typ) and self._is_new("wrong type", run, task, key):
            detail = f"{key!r} is declared as {hint_text(channel.typ)}, but now holds {wrong}."
            place = lines.line_of_field(_schema_of(run), key) if is_input else lines.line_that_writes(task.node, key)
            self._note("wrong type", run, task, key, "wrote a value of the wrong type", detail, place)

    def _check_for_doubles(self, run: Run, task: Task, key: str, written: list[Any], values: Values) -> None:
        old, new = run.values.get(key), values.get(key)
        inner = task.node.subgraph
        if not (type(old) is type(new) is list and 0 < len(old) <= len(written) <= len(new) - len(old)):
            return
        # Equal items may be written twice on purpose. These are the very ones that the task was given.
        if inner and not task.route.payload:
            is_echo = key in inner.program.input.keys and written[: len(old)] == old
        else:
            # Python interns small strings and numbers, so one of those being identical proves nothing.
            is_shared = len(written) > len(old) > 1 or not isinstance(old[0], (str, int, float))
            is_echo = written is old or (is_shared and task.node.name != START and all(map(is_, old, written)))
        if is_echo and self._is_new("doubled items", run, task, key):
            way_out = "Leave it out of the subgraph's input_schema." if inner else "Return only the new items."
            detail = f"It returned the items that {key!r} held already, and the reducer added them again. {way_out}"
            place = lines.line_that_writes(task.node, key)
            self._note("doubled items", run, task, key, "doubled the items of a list", detail, place)

    def _find_second_triggers(self, run: Run) -> None:
        for name, first, second in self._double_triggers.follow(run):
            task = next(task for task in run.tasks if task.node.name == name)
            if self._is_new("triggered twice", run, task, ""):
                detail = (
                    f"It ran after {first!r} and again after {second!r}, since a plain edge waits for no other. "
                    f"To wait for both, use add_edge({[first, second]!r}, {name!r})."
                )
                place = Place(*vars(run.graph)["builder"].edge_sites[second, name])
                self._note("triggered twice", run, task, "", "was triggered twice", detail, place)

    def _find_ignored_defaults(self, run: Run, task: Task) -> None:
        state = run.program.state
        if run.checkpoint.parent or state.is_root:
            return
        schema = _schema_of(run)
        given = {key for key, _ in task.writes or ()}
        for key in keys_with_defaults(schema, (key for key in state.keys if state.reduces(key) and key not in given)):
            if self._is_new("ignored default", run, task, key):
                start = f"starts as {run.values[key]!r}" if key in run.values else "starts from its first write"
                detail = f"A key with a reducer never takes its default: {key!r} {start}. Give it in the input."
                place = lines.line_of_field(schema, key)
                self._note("ignored default", run, task, key, "left out a key whose default is ignored", detail, place)

    def _is_new(self, kind: MistakeKind, run: Run, task: Task, key: str) -> bool:
        cause = (kind, run.path_of(task), key)
        is_new = cause not in self._seen
        self._seen.add(cause)
        return is_new

    def _in_project(self, place: Place | None) -> Place | None:
        return place if place and is_project_file(place.file, self._root) else None

    def _note(
        self, kind: MistakeKind, run: Run, task: Task, key: str, summary: str, detail: str, place: Place | None
    ) -> None:
        node, notes = task.node, task.notes or {}
        place = self._in_project(place) or self._in_project(lines.start_of(node)) or lines.site_of(node)
        title = f"{'The input' if node.name == START else node.name} {summary}"
        mistake = Mistake(kind, run.path_of(task), key, title, without_secrets(detail), place)
        task.notes = {**notes, "mistakes": [*notes.get("mistakes", ()), asdict(mistake)]}


def _schema_of(run: Run) -> Any:
    return run.program.nodes[START].view.schema


def _keys_in(output: Any) -> Iterator[str]:
    for part in output if isinstance(output, (list, tuple)) else [output]:
        update = part.update if isinstance(part, Command) else part
        if isinstance(update, dict):
            yield from map(str, update)
