"""Rebuilds the state at any checkpoint from the differences that lead to it."""

from __future__ import annotations

from collections.abc import Iterable

from ..errors import HistoryError
from .differences import Patch, patched
from .history import History
from .records import Tree, Write
from .rows import Row

# Keeping every state would take memory that grows with the square of a chat's length.
_STEPS_BETWEEN_MARKS = 64


class States:
    """The states of one thread, as trees. Those read through one instance share their unchanged parts."""

    def __init__(self, history: History, thread: str) -> None:
        self._history, self._thread = history, thread
        self.rows: dict[str, Row] = {}
        self._marks: dict[str, Tree] = {}
        self._last: tuple[str | None, Tree] = (None, {})

    def add(self, rows: Iterable[Row]) -> None:
        for row in rows:
            self.rows.setdefault(row.checkpoint.id, row)

    def at(self, row: Row) -> dict[str, Tree]:
        self.add([row])
        tree, line = self._line_to(row)
        line.reverse()
        try:
            for start in range(0, len(line), _STEPS_BETWEEN_MARKS):
                stretch = line[start : start + _STEPS_BETWEEN_MARKS]
                tree = patched(tree, *(each.change for each in stretch))
                if len(stretch) == _STEPS_BETWEEN_MARKS:
                    self._marks[stretch[-1].checkpoint.id] = tree
        except (AttributeError, LookupError, TypeError) as error:
            raise HistoryError(
                f"History is damaged: checkpoint {row.checkpoint.id} does not fit its parent."
            ) from error
        self._last = (row.checkpoint.id, tree)
        state: dict[str, Tree] = tree
        return state

    def weight_of(self, row: Row) -> tuple[int, int]:
        """How many rows and bytes lie between a checkpoint that has been read and the last whole one."""
        rows = size = 0
        while not row.whole and row.checkpoint.parent:
            rows, size = rows + 1, size + row.weight
            row = self.rows[row.checkpoint.parent]
        return rows, size

    def _line_to(self, row: Row) -> tuple[Tree, list[Row]]:
        """The nearest known state, and the rows after it, newest first."""
        line: list[Row] = []
        while True:
            name, parent = row.checkpoint[:2]
            if name == self._last[0]:
                return self._last[1], line
            if name in self._marks:
                return self._marks[name], line
            line.append(row)
            if row.whole or parent is None:
                return {}, line
            if parent not in self.rows:
                self.add(self._history.lineage(self._thread, row.ns, parent))
            if parent not in self.rows or parent >= name:
                raise HistoryError(f"History is damaged: the parent of checkpoint {name} is missing.")
            row = self.rows[parent]


def written_trees(writes: Iterable[tuple[str, Patch]], state: dict[str, Tree]) -> list[Write]:
    """A stored result's writes, given the state that its step left."""
    return [(key, patched(state.get(key), patch)) for key, patch in writes]
