"""The steps of a thread on a grid: a lane for each branch, a column for each step's number.

Nothing is placed ahead. A dot is worked out when it is asked for, so a long thread costs no more than a short one.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from typing import Literal, NamedTuple

from engine.checkpoint.records import Source
from studio.runner.threads.moment import Standing
from studio.runner.threads.thread import Branch, Step, Thread
from studio.runner.why.comparison import label_of

Kind = Literal["step", "edit", "replay"]

_KINDS: dict[Source, Kind] = {"input": "step", "loop": "step", "update": "edit", "fork": "replay"}


class Dot(NamedTuple):
    id: str
    number: int
    label: str
    kind: Kind
    status: Standing | None


class Place(NamedTuple):
    lane: int
    column: int


class Lane(NamedTuple):
    name: str
    steps: Sequence[Step]
    first_column: int
    last_column: int
    """Before the first, in a lane that has no dot yet."""


class Lanes:
    """One namespace of a thread, as it stands now."""

    def __init__(
        self, thread: Thread | None = None, ns: str = "", standing: Callable[[Step], Standing] | None = None
    ) -> None:
        """`standing` says how a branch's last step stands. Without it a run is under way, and none does."""
        self._thread = thread
        self._ns = ns
        self._standing = standing and cache(standing)
        self.lanes = [self._lane(thread, each) for each in thread.branches.get(ns, ())] if thread else []
        self.columns = max((lane.last_column + 1 for lane in self.lanes), default=0)
        self.forks: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)
        """For each column, the lanes that open there, as (parent's lane, new lane)."""
        for index, lane in enumerate(self.lanes):
            if lane.first_column <= lane.last_column and (parent := _dot_before(lane.steps[0])):
                self.forks[lane.first_column].append((parent.branch.index, index))

    def place_of(self, step_id: str | None) -> Place | None:
        step = self._thread.steps.get(step_id or "") if self._thread else None
        if step and step.ns == self._ns and self._step_at(place := Place(step.branch.index, _column(step))) is step:
            return place
        return None

    def at(self, place: Place) -> Dot | None:
        step = self._step_at(place)
        if step is None:
            return None
        status = self._standing(step) if self._standing and not step.children else None
        return Dot(step.id, place.column, label_of(step), _KINDS[step.checkpoint.source], status)

    def end_of(self, lane: int) -> Dot | None:
        return self.at(Place(lane, self.lanes[lane].last_column))

    def neighbour(self, place: Place, dx: int, dy: int) -> Dot | None:
        """The step `dx` generations on and `dy` lanes down, or the nearest one to it."""
        index, column = place.lane, max(place.column + dx, 0)
        while column < self.lanes[index].first_column and (parent := _dot_before(self.lanes[index].steps[0])):
            index = parent.branch.index
        index = min(max(index + dy, 0), len(self.lanes) - 1)
        lane = self.lanes[index]
        return self.at(Place(index, min(max(column, lane.first_column), lane.last_column)))

    def _lane(self, thread: Thread, branch: Branch) -> Lane:
        # An input has a dot only if its run failed on it, which leaves no later dot to stand for it.
        last = branch.steps[-1]
        last_column = _column(last) if self._standing else last.number
        return Lane(thread.name_of(branch), branch.steps, _column(branch.steps[0]), last_column)

    def _step_at(self, place: Place) -> Step | None:
        if not 0 <= place.lane < len(self.lanes):
            return None
        lane = self.lanes[place.lane]
        if not lane.first_column <= place.column <= lane.last_column:
            return None
        # An input has the number of the step before it.
        index = bisect_left(lane.steps, place.column, key=lambda step: step.number)
        return lane.steps[min(index, len(lane.steps) - 1)]


def _column(step: Step) -> int:
    return step.number + step.is_input


def _dot_before(step: Step) -> Step | None:
    return next((each for each in step.lineage() if each is not step and not each.is_input), None)
