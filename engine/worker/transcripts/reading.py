"""Reads a branch out of history, as the steps of a transcript. It runs none of the user's code."""

from __future__ import annotations

import json
import time
from base64 import b64encode
from bisect import bisect
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import replace

from ...checkpoint.call_log import CallLog, without_mended_failures
from ...checkpoint.call_records import Call
from ...checkpoint.differences import difference, weight
from ...checkpoint.history import History
from ...checkpoint.records import STANDS_FOR, Progress, Result, Tree, Write, created_at, due
from ...checkpoint.rows import Row
from ...checkpoint.states import States, written_trees
from ...checkpoint.store_log import StoreLog, StoreWrite, origin
from ...constants import START
from ...errors import HistoryError
from ..protocol.pins import PINNED
from ..protocol.settings import RunSettings
from .transcript import Asked, Choice, Item, Span, Step, Task, Transcript

# Anything larger is mostly the state once more, and would make a transcript grow with the square of its length.
_LARGEST_REPEATED = 2_000
_WRITES = "SELECT * FROM stepgraph_store_writes WHERE thread = ? AND id > ? ORDER BY id"


def read_transcript(
    history: History, graph: str, thread: str, tip: str, settings_at: Callable[[str], RunSettings], error: str = ""
) -> Transcript:
    """The branch that ends at `tip`. `error` is what ended its last run, which a task may not have noted."""
    reader = BranchReader(history, thread)
    steps = reader.steps_to(tip)
    if halt := reader.halt_at(tip, error):
        steps.append(halt)
    ids = [step.end[1] for step in steps]
    arrivals: dict[int, dict[str, Item]] = {}
    for write in _written_by_others(history, thread, ids[0], tip):
        arrivals.setdefault(bisect(ids, write.id), {})[write.item] = _item_of(write, with_vectors=True)
    steps = [
        replace(step, settings=settings_at(step.end[1]).values_alone(), store=[*arrivals.get(index, {}).values()])
        for index, step in enumerate(steps)
    ]
    return Transcript(graph, thread, steps, reader.runs(), time.localtime(created_at(tip)).tm_gmtoff)


class BranchReader:
    """It can follow a thread that is growing. Each call is given once, with the first task that is read and made it."""

    def __init__(self, history: History, thread: str) -> None:
        self._history, self._thread = history, thread
        self._states, self._log = States(history, thread), CallLog(history, thread)
        self._serial, self._last_call, self._last_write = 0, "", ""
        self._rows: dict[str, Row] = {}
        self._outcomes: dict[str, str] = {}
        self._called: dict[str, dict[str, list[Row]]] = {}
        self._calls: dict[str, list[Call]] = {}
        self._writes: dict[str, list[StoreWrite]] = {}
        self._given: set[str] = set()
        self._runs: dict[str, float] = {}
        self.refresh()

    def refresh(self) -> None:
        rows, self._serial = self._history.rows_since(self._thread, self._serial)
        self._states.add(rows)
        for row in rows:
            at = row.checkpoint
            self._rows[at.id] = row
            if at.source == "loop" and at.parent:
                self._outcomes.setdefault(at.parent, at.id)
            if tasks := [part.partition(":")[2] for part in (at.caller or row.ns).split("|") if ":" in part]:
                self._called.setdefault(tasks[-1], {}).setdefault(at.caller or row.ns, []).append(row)
        calls = self._log.calls(self._last_call)
        self._last_call = calls[-1].id if calls else self._last_call
        for call in without_mended_failures(calls):
            self._calls.setdefault(call.origins[0], []).append(call)
        for write in map(StoreWrite.from_row, self._history.query(_WRITES, self._thread, self._last_write)):
            self._last_write = write.id
            self._writes.setdefault(write.origins.partition(" ")[0], []).append(write)

    def aside(self) -> BranchReader:
        """For a look at tasks that may yet finish, and must then be given their calls."""
        reader = copy(self)
        reader._given = set(self._given)
        return reader

    def runs(self) -> list[Span]:
        """Those that made the steps that have been read."""
        return [(round(created_at(run), 3), round(end, 3)) for run, end in sorted(self._runs.items())]

    def steps_to(self, tip: str, after: str | None = None) -> list[Step]:
        line = []
        for row in self._lineage(self._rows[tip]):
            if row.checkpoint.id == after:
                break
            line.append(row)
            if row.ns and row.checkpoint.source == "input":
                break
        return [step for row in reversed(line) for step in self._steps_of(row)]

    def halt_at(self, checkpoint: str, error: str = "", *, is_wanted: bool = False, until: str = "~") -> Step | None:
        """The step after a checkpoint, if it was left at a question or an error, or `is_wanted` in any case."""
        row = self._rows[checkpoint]
        halt = self._history.last_halt(self._thread, row.ns, checkpoint)
        has_failed = any(each.error for each in halt.values())
        if self._outcomes.get(checkpoint, "~") < until:
            return None
        if not (is_wanted or error or has_failed or any(each.waiting for each in halt.values())):
            return None
        tasks = []
        for index, route in enumerate(due(row.checkpoint.routes)):
            progress = halt.get(row.checkpoint.task_id(index), Progress())
            noted = (progress.notes or {}).get("failure", {}).get("message") if progress.error else ""
            own_error = noted or progress.error or ("" if has_failed or index else error)
            tasks.append(replace(self._task(row, index, route.target, until), error=own_error))
        place = (row.ns, checkpoint)
        return Step("halt", self._states.at(row), tasks, start=place, end=place)

    def _lineage(self, row: Row | None) -> Iterator[Row]:
        while row:
            yield row
            row = self._rows.get(row.checkpoint.parent or "")

    def _steps_of(self, row: Row) -> Iterator[Step]:
        at, before = row.checkpoint, self._rows.get(row.checkpoint.parent or "")
        self._note_time(at.run, created_at(at.id))
        if at.source == "fork":
            return
        is_opening = at.source == "input" and row.ns
        if (
            before
            and at.source != "loop"
            and not is_opening
            and (halt := self.halt_at(before.checkpoint.id, until=at.id))
        ):
            yield halt
        values, routes = self._states.at(row), self._states.routes_at(row)
        choices = [
            Choice(route.source, route.target, _if_small(route.payload[:1]))
            for route in (*routes, *at.held)
            if route.kind != "input"
        ]
        following, start = [route.target for route in due(routes)], (row.ns, at.parent or "")
        step = Step("step", values, (), choices, following, start=start, end=(row.ns, at.id))
        writes = [written_trees(result.writes, values) for result in at.results]
        if at.source == "input":
            yield replace(step, kind="input", given=() if row.ns else routes[0].payload[:1])
        elif at.source == "update" or before is None:
            yield self._edit(replace(step, kind="edit"), row, before, writes)
        else:
            _refuse_pins(at.results)
            writers = Counter(key for each in writes for key in dict(each))
            tasks = [
                replace(
                    self._task(before, index, result.node, at.id),
                    wrote={key: _if_small([value]) if writers[key] > 1 else () for key, value in writes[index]},
                )
                for index, result in enumerate(at.results)
            ]
            yield replace(step, tasks=tasks)

    def _edit(self, step: Step, row: Row, before: Row | None, writes: Sequence[Sequence[Write]]) -> Step:
        at, written = row.checkpoint, dict(writes[0]) if writes else {}
        enclosing = self._rows.get(next(reversed(list(at.parents.values())), ""))
        if enclosing and before and enclosing.checkpoint.source == "update" and before.checkpoint.parents != at.parents:
            return step
        # History does not say whether an edit was made as a node. One that was not keeps the nodes of its parent.
        results, old = row.checkpoint.results, self._states.at(before) if before else {}
        last = [result.node for result in before.checkpoint.results] if before else []
        is_in_place = (
            [result.node for result in results] in (last, last or [START])
            and not any(STANDS_FOR in (result.notes or ()) for result in results)
            and all(_is_replacement(value, step.values.get(key)) for key, value in written.items())
        )
        if results and not is_in_place:
            return replace(step, given=[written], as_node=results[0].node)
        changed = [key for key, value in step.values.items() if key not in old or difference(old[key], value)]
        return replace(step, keys=list(written) or changed)

    def _task(self, before: Row, index: int, node: str, until: str) -> Task:
        id, tries = before.checkpoint.task_id(index), list[Row]()
        # An edit or a fork may carry a task over from the checkpoint before it.
        for row in self._lineage(before):
            tries.insert(0, row)
            if id not in row.checkpoint.task_ids:
                break
        origins = [origin(row.checkpoint.id, id) for row in tries]
        calls = [call for each in origins for call in self._calls.get(each, ()) if call.id < until]
        new = sorted((call for call in calls if not call.within and call.id not in self._given), key=_start_of)
        self._given.update(call.id for call in new)
        for call in new:
            self._note_time(call.run, call.started + call.seconds)
        stored = {write.item: write for each in origins for write in self._writes.get(each, ()) if write.id < until}
        return Task(
            node,
            seat=next((call.seat for call in new if any(map(str.isdigit, call.seat.split()))), ""),
            calls=[(self._log.request(call), self._log.response(call)) for call in new],
            asked=() if before.ns else self._asked(tries, id),
            stored=[_item_of(write) for write in stored.values()],
            subgraphs=list(self._subgraphs(id, {row.checkpoint.id for row in tries}, calls, until)),
        )

    def _asked(self, tries: Sequence[Row], task: str) -> list[Asked]:
        halts = (halt for row in tries for halt in self._history.halts(self._thread, "", row.checkpoint.id))
        noted = [halt[task] for halt in halts if task in halt]
        questions = {question.id: question.value for progress in noted for question in progress.questions}
        answers, still_open = (noted[-1].answers, [each.id for each in noted[-1].questions]) if noted else ({}, [])
        return [
            Asked(question, [answers[id]] if id in answers else [], id)
            for id, question in questions.items()
            if id in answers or id in still_open
        ]

    def _subgraphs(self, task: str, tries: set[str], calls: Sequence[Call], until: str) -> Iterator[list[Step]]:
        tools = [(call.started, call.started + call.seconds) for call in calls if call.kind == "tool"]
        for _, rows in sorted(self._called.get(task, {}).items()):
            ends = (row.checkpoint for row in reversed(rows) if row.checkpoint.id < until)
            end = next((each for each in ends if not tries.isdisjoint(each.parents.values())), None)
            # A recorded tool does not run, and so neither does a graph that it called.
            if end and not any(start <= created_at(rows[0].checkpoint.id) <= stop for start, stop in tools):
                halt = self.halt_at(end.id, until=until)
                yield [*self.steps_to(end.id), *([halt] if halt else [])]

    def _note_time(self, run: str, when: float) -> None:
        if run:
            self._runs[run] = max(self._runs.get(run, 0), when)


def _refuse_pins(results: Sequence[Result]) -> None:
    """What a pin gave is not what the code or a model did, and must not be played back as if it were."""
    for result in results:
        for label in (result.notes or {}).get(PINNED, ()):
            raise HistoryError(
                f"The {label} of {result.node} was pinned on this branch. Run it again without that pin."
            )


def _start_of(call: Call) -> float:
    return call.started


def _if_small(values: Sequence[Tree]) -> Sequence[Tree]:
    return list(values) if values and weight(list(values)) <= _LARGEST_REPEATED else ()


def _is_replacement(write: Tree, value: Tree) -> bool:
    return (type(write) is dict and write.get("class") == "engine.types:Overwrite") or not difference(write, value)


def _item_of(write: StoreWrite, *, with_vectors: bool = False) -> Item:
    item = Item(json.loads(write.item), write.value and json.loads(write.value))
    return item._replace(dims=write.dims, vectors=b64encode(write.vectors).decode()) if with_vectors else item


def _written_by_others(history: History, thread: str, first: str, tip: str) -> Iterable[StoreWrite]:
    log = StoreLog(history)
    at_first = [write for write in log.seen_by(thread, log.jump_to(thread, "", first)) if write.id < first]
    since = [write for write in log.seen_by(thread, log.jump_to(thread, "", tip)) if first < write.id < tip]
    return (write for write in (*at_first, *since) if write.thread != thread)
