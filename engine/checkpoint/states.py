"""Rebuilds the state at any checkpoint from the differences that lead to it.

It follows parents back to a row that holds its state whole, or to a state that it has cached, and applies the patches
from there. Along the way it caches some states, called marks, so that a nearby checkpoint needs few patches.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from math import isqrt

from ..constants import ROOT
from ..errors import HistoryError
from .differences import Patch, patched
from .head import ROW_COST, Head
from .history import History
from .quotes import unquoted
from .records import Route, Tree, Write
from .rows import Link, Row, is_whole

# Keeping states at any fixed stride would take memory that grows with the square of a chat's length. So the marks that
# stay lie further apart in a longer thread, and close ones are kept only along the way that was last taken.
_STEPS_BETWEEN_MARKS = 64
_MARKS_THINNING = 3
_MISFITS = (AttributeError, LookupError, RecursionError, TypeError, ValueError)

FROM_ENCLOSING = "^"
"""As the change to a key in a subgraph, `["^", patch]` starts from the enclosing graph's value of that key."""


class States:
    """The states of one thread, as trees. Those read through one instance share their unchanged parts."""

    def __init__(self, history: History, thread: str) -> None:
        self._history, self._thread = history, thread
        self._links: dict[str, Link] = {}
        self._rows: dict[str, Row] = {}
        self._marks: dict[str, Tree] = {}
        self._close_marks: dict[str, Tree] = {}
        self._links_when_marked = 0
        self._last: tuple[str | None, Tree] = (None, {})

    def add(self, rows: Iterable[Row]) -> None:
        """Takes note of rows that have been read already, so that they are not read again."""
        for row in rows:
            self._rows[row.checkpoint.id] = row
            self._links.setdefault(row.checkpoint.id, (row.checkpoint.parent, row.change, row.weight))

    def at(self, row: Row) -> dict[str, Tree]:
        head = self._history.cached_head(self._thread, row.ns, row.checkpoint.id)
        return head.tree if head else self._replay(row)

    def _replay(self, row: Row) -> dict[str, Tree]:
        self.add([row])
        tree, line = self._line_to(row)
        wide = max(_STEPS_BETWEEN_MARKS, _MARKS_THINNING * isqrt(len(self._links)))
        marks, stride = self._marks, wide
        if _STEPS_BETWEEN_MARKS <= len(line) < wide:
            marks, stride = self._close_marks, _STEPS_BETWEEN_MARKS
            marks.clear()
        try:
            changes = [self._change(row.ns, name) for name in line]
            for start in range(0, len(line), stride):
                stop = start + stride
                tree = patched(tree, *changes[start:stop])
                if stop <= len(line):
                    marks[line[stop - 1]] = tree
            if type(tree) is not dict:
                raise TypeError("a state is a dict")
        except _MISFITS as error:
            raise _misfit(f"checkpoint {row.checkpoint.id}") from error
        if len(self._links) >= self._links_when_marked + wide:
            # A thread that is followed as it grows is never replayed far at once.
            self._marks[row.checkpoint.id], self._links_when_marked = tree, len(self._links)
        self._last = (row.checkpoint.id, tree)
        return tree

    def routes_at(self, row: Row) -> Sequence[Route]:
        """The row's routes with their payloads in full. As stored, those may quote the state."""
        return [self.in_full(row, route) if route.payload else route for route in row.checkpoint.routes]

    def in_full(self, row: Row, route: Route) -> Route:
        state = self.quoted_by(row, route)
        try:
            return route._replace(payload=unquoted(route.payload, state))
        except _MISFITS as error:
            raise _misfit(f"what was sent to {route.target!r}") from error

    def quoted_by(self, row: Row, route: Route) -> dict[str, Tree]:
        return self._enclosing(row) if route.kind == "input" else self.at(row)

    def head_at(self, row: Row) -> Head:
        """Where a run goes on from. A thread's next turn mostly finds it where the last turn left it."""
        if head := self._history.cached_head(self._thread, row.ns, row.checkpoint.id):
            return head
        tree, cost = self._replay(row), 0
        parent, change, size = self._links[row.checkpoint.id]
        while parent in self._links and not is_whole(change):
            cost += size + ROW_COST
            parent, change, size = self._links[parent]
        return Head(row.checkpoint.id, tree, cost)

    def _line_to(self, row: Row) -> tuple[Tree, list[str]]:
        """The nearest known state, and the checkpoints after it, oldest first."""
        links, name = self._links, row.checkpoint.id
        line: list[str] = []
        while name != self._last[0] and name not in self._marks and name not in self._close_marks:
            line.append(name)
            parent, change, _ = links[name]
            if parent is None or is_whole(change):
                return {}, line[::-1]
            if parent not in links:
                for ancestor, link in self._history.links(self._thread, row.ns, parent):
                    links.setdefault(ancestor, link)
            if parent not in links or parent >= name:
                raise HistoryError(f"History is damaged: the parent of checkpoint {name} is missing.")
            name = parent
        return self._marks.get(name, self._close_marks.get(name, self._last[1])), line[::-1]

    def _change(self, ns: str, name: str) -> Patch:
        parent, change, size = self._links[name]
        if ns and change and change[0] == "{" and any(patch[0] == FROM_ENCLOSING for patch in change[1].values()):
            enclosing = self._enclosing(self._find(ns, name))
            borrowed = {
                key: ["=", patched(enclosing[key], patch[1])]
                for key, patch in change[1].items()
                if patch[0] == FROM_ENCLOSING
            }
            change = ["{", change[1] | borrowed, *change[2:]]
            self._links[name] = (parent, change, size)
        return change

    def _enclosing(self, row: Row) -> dict[str, Tree]:
        """The state of the graph that called a subgraph, or nothing if that checkpoint was not saved."""
        if not row.checkpoint.parents:
            return {}
        ns, name = list(row.checkpoint.parents.items())[-1]
        outer = self._rows.get(name) or self._history.find(self._thread, ns, name)
        return self.at(outer) if outer else {}

    def _find(self, ns: str, name: str) -> Row:
        if row := self._rows.get(name) or self._history.find(self._thread, ns, name):
            return row
        raise HistoryError(f"Checkpoint {name} was deleted while it was being read.")


def by_key(state: dict[str, Tree]) -> dict[str, Tree]:
    """The state as people see it: one whose schema is a plain `dict` has that dict's keys."""
    root = state.get(ROOT)
    return root if isinstance(root, dict) and "$" not in root else state


def written_trees(writes: Iterable[tuple[str, Patch]], state: dict[str, Tree]) -> list[Write]:
    """A stored result's writes, given the state that its step left."""
    try:
        return [
            (key, unquoted(patch[1], state) if patch and patch[0] == "=" else patched(state.get(key), patch))
            for key, patch in writes
        ]
    except _MISFITS as error:
        raise _misfit("a node's write") from error


def _misfit(what: str) -> HistoryError:
    return HistoryError(f"History is damaged: {what} does not fit the state that it is stored against.")
