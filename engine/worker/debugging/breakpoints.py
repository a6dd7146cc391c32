"""Decides whether a step hits a breakpoint.

It looks only at stored steps. So a run and a search backwards follow the same rules, and a count holds across state
edits and restarts: it is found again by going over the steps that led here.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from ...checkpoint.differences import difference
from ...checkpoint.records import Checkpoint, due
from ...checkpoint.rows import Row
from ...pregel.settings import node_names_in
from ..protocol.faults import Failure
from ..protocol.inquiries import FindHit, HitFound
from ..protocol.running import Breakpoint, Hit
from ..protocol.shape import NodePath
from .ancestry import Ancestry, PastStep
from .expressions import StoredSteps

RAISED = "raised"
"""Among a task's notes: its own code raised an error, even if a retry or a handler then dealt with it."""


class BreakpointMatcher:
    """Counts hits, so it must be given the steps of one branch in order."""

    def __init__(self, breakpoints: Sequence[Breakpoint], stored: StoredSteps) -> None:
        self._breakpoints, self._stored = breakpoints, stored
        self._needs_past = any(each.from_hit > 1 for each in breakpoints)
        self._met: defaultdict[Breakpoint, dict[str, int]] = defaultdict(dict)
        """Since the run's input: each step at which a breakpoint was met, with its number."""

    def hit_at(self, ns: str, checkpoint: str) -> Hit | None:
        """For a run that has just come to this step."""
        row = self._stored.history.find(self._stored.thread, ns, checkpoint)
        if row and self._needs_past:
            self._needs_past = False
            self.last_hit_before(row)
        return row and self._hit_in(PastStep(row, None))

    def hit_on_error(self, ns: str, checkpoint: str, failure: Failure) -> Hit | None:
        row = self._stored.history.find(self._stored.thread, ns, checkpoint)
        hit = row and self._error_hit(row, [failure.node])
        return hit and Hit(hit.breakpoint, hit.fault, failure)

    def last_hit_before(self, row: Row) -> HitFound:
        found = HitFound()
        for step in Ancestry(self._stored.history, self._stored.thread).leading_to(row):
            if hit := self._hit_in(step) or self._error_hit(step.row, self._raised_after(step)):
                found = HitFound(step.row.checkpoint.id, hit)
        return found

    def _hit_in(self, step: PastStep) -> Hit | None:
        row = step.row
        if row.checkpoint.source == "input":
            if not row.ns:
                self._met.clear()
            return None
        # Every breakpoint is tried, so that one which pauses does not make another miss a count.
        hits = [self._counted(each, row) for each in self._breakpoints if self._applies(each, step)]
        return next(filter(None, hits), None)

    def _applies(self, breakpoint: Breakpoint, step: PastStep) -> bool:
        row, following = step
        if not may_hit(breakpoint, row.ns, row.checkpoint):
            return False
        if breakpoint.kind == "before":
            # After an edit or a fork the node is still to come, and is met there.
            return following is None or following.checkpoint.source == "loop"
        if breakpoint.kind != "change":
            return True
        parent, key = self._parent_of(row), breakpoint.key
        old = self._stored.trees(parent) if parent else {}
        new = self._stored.trees(row)
        return (key in old) != (key in new) or difference(old.get(key), new.get(key)) is not None

    def _counted(self, breakpoint: Breakpoint, row: Row) -> Hit | None:
        hit = self._if_condition_holds(breakpoint, row)
        if hit is None or hit.fault:
            return hit
        if breakpoint.kind == "when" and (parent := self._parent_of(row)):
            was_true_already = self._if_condition_holds(breakpoint, parent) == hit
            if was_true_already:
                return None
        met = self._met[breakpoint]
        number = met.setdefault(row.checkpoint.id, len(met) + 1)
        return hit if number >= breakpoint.from_hit else None

    def _if_condition_holds(self, breakpoint: Breakpoint, row: Row) -> Hit | None:
        if not breakpoint.condition:
            return Hit(breakpoint)
        outcome = self._stored.evaluate(breakpoint.condition, row, keeps_value=False)
        if outcome.error and not outcome.is_unset:
            return Hit(breakpoint, outcome.error)
        return Hit(breakpoint) if outcome.is_true else None

    def _parent_of(self, row: Row) -> Row | None:
        """A thread that began with an edit has a first step that is no input."""
        return self._stored.row(row.ns, row.checkpoint.parent) if row.checkpoint.parent else None

    def _error_hit(self, row: Row, failed_nodes: Sequence[NodePath]) -> Hit | None:
        for each in self._breakpoints:
            applies = each.kind == "error" and any(path[: len(each.node)] == each.node for path in failed_nodes)
            if applies and (hit := self._if_condition_holds(each, row)):
                return hit
        return None

    def _raised_after(self, step: PastStep) -> list[NodePath]:
        """The nodes that raised in the step after this one, whether it was then committed or left unfinished."""
        if all(each.kind != "error" for each in self._breakpoints):
            return []
        ns, checkpoint, following = step.row.ns, step.row.checkpoint, step.following
        nodes = {checkpoint.task_id(index): route.target for index, route in enumerate(due(checkpoint.routes))}
        halts = self._stored.history.halts(self._stored.thread, ns, checkpoint.id)
        unfinished = [(nodes[task], each.notes) for halt in halts for task, each in halt.items() if task in nodes]
        results = following.checkpoint.results if following and following.checkpoint.source == "loop" else ()
        finished = [(result.node, result.notes) for result in results]
        return [(*node_names_in(ns), node) for node, notes in (*unfinished, *finished) if notes and RAISED in notes]


def find_hit(request: FindHit, stored: StoredSteps) -> HitFound:
    matcher = BreakpointMatcher(read_breakpoints(request.breakpoints), stored)
    return matcher.last_hit_before(stored.row(request.ns, request.checkpoint))


def read_breakpoints(fields: Iterable[dict[str, Any]]) -> list[Breakpoint]:
    return [Breakpoint(**{**each, "node": tuple(each["node"])}) for each in fields]


def may_hit(breakpoint: Breakpoint, ns: str, checkpoint: Checkpoint) -> bool:
    """As much as can be told without reading any values."""
    if breakpoint.kind == "before":
        nodes = [route.target for route in checkpoint.routes]
    elif breakpoint.kind == "after":
        nodes = [result.node for result in checkpoint.results if checkpoint.source == "loop"]
    else:
        return breakpoint.kind != "error"
    return breakpoint.node[-1] in nodes and breakpoint.node[:-1] == tuple(node_names_in(ns))
