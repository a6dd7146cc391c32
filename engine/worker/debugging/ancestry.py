"""The steps that led to a step, along its branch and through the subgraphs on the way."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ...checkpoint.history import History
from ...checkpoint.records import due
from ...checkpoint.rows import Row
from ...pregel.positions import caller_of


class PastStep(NamedTuple):
    row: Row
    following: Row | None
    """The next step of the same graph on this branch, if it has been reached."""


class Ancestry:
    def __init__(self, history: History, thread: str) -> None:
        self._rows = {row.checkpoint.id: row for row in history.rows_since(thread, 0)[0]}
        self._calls: dict[str, list[Row]] = {}
        """The steps of subgraphs, oldest first, by the task that called them."""
        for row in self._rows.values():
            if row.ns:
                task_id = caller_of(row).rpartition(":")[2].partition("|")[0]
                self._calls.setdefault(task_id, []).append(row)

    def leading_to(self, row: Row) -> list[PastStep]:
        """Oldest first, without `row` itself."""
        line = self._within_call(row)
        enclosing = list(row.checkpoint.parents.values())
        outer = self._rows.get(enclosing[-1]) if enclosing else None
        if outer is None:
            return line
        beside = self._inside(outer, until=row, leave_out=caller_of(row))
        return [*self.leading_to(outer), PastStep(outer, None), *_in_order([*line, *beside])]

    def _within_call(self, row: Row) -> list[PastStep]:
        line: list[PastStep] = []
        # A subgraph with its own memory has steps before its input, but those belong to an earlier call.
        while not (row.ns and row.checkpoint.source == "input") and row.checkpoint.parent in self._rows:
            parent = self._rows[row.checkpoint.parent]
            if row.checkpoint.source == "loop":
                line += reversed(_in_order(self._inside(parent, until=row)))
            line.append(PastStep(parent, row))
            row = parent
        return line[::-1]

    def _inside(self, row: Row, until: Row, leave_out: str = "") -> Iterator[PastStep]:
        """The steps of the subgraphs that the tasks after `row` called, as far as they had come by `until`."""
        for index in range(len(due(row.checkpoint.routes))):
            steps = self._calls.get(row.checkpoint.task_id(index), ())
            ends = {caller_of(step): step for step in steps if step.checkpoint.id < until.checkpoint.id}
            ends.pop(leave_out, None)
            for end in ends.values():
                yield from (*self._within_call(end), PastStep(end, None))


def _in_order(steps: Iterable[PastStep]) -> list[PastStep]:
    return sorted(steps, key=lambda each: each.row.checkpoint.id)
