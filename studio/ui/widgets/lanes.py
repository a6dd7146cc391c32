"""Places the steps of a thread on a grid: a lane for each branch, a column for each generation."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

Kind = Literal["step", "edit", "replay"]


class TimelineStep(NamedTuple):
    id: str
    parent: str | None
    number: int
    label: str
    kind: Kind = "step"
    status: Literal["", "paused", "waiting", "failed", "done"] = ""


class Place(NamedTuple):
    lane: int
    column: int


@dataclass
class Lane:
    name: str
    first_column: int
    steps: list[TimelineStep] = field(default_factory=list)

    @property
    def last_column(self) -> int:
        return self.first_column + len(self.steps) - 1


class Lanes:
    """A step's first child continues its lane, and each later child opens a new one. No step ever moves."""

    def __init__(self) -> None:
        self.lanes: list[Lane] = []
        self.places: dict[str, Place] = {}
        self.numbers: list[int] = []
        """For each column, the number of the first step placed in it."""
        self.forks: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)
        """For each column, the lanes that open there, as (parent's lane, new lane)."""

    def add(self, step: TimelineStep) -> None:
        """Places a step after its parent. A step that is already here is replaced where it stands."""
        if place := self.places.get(step.id):
            lane = self.lanes[place.lane]
            lane.steps[place.column - lane.first_column] = step
            return
        parent = self.places.get(step.parent or "")
        column = parent.column + 1 if parent else 0
        if parent and self.lanes[parent.lane].last_column == parent.column:
            index = parent.lane
        else:
            index = len(self.lanes)
            self.lanes.append(Lane(f"fork {index}" if index else "main", column))
            if parent:
                self.forks[column].append((parent.lane, index))
        self.lanes[index].steps.append(step)
        self.places[step.id] = Place(index, column)
        if column == len(self.numbers):
            self.numbers.append(step.number)

    def at(self, place: Place) -> TimelineStep | None:
        if not 0 <= place.lane < len(self.lanes):
            return None
        lane = self.lanes[place.lane]
        inside = lane.first_column <= place.column <= lane.last_column
        return lane.steps[place.column - lane.first_column] if inside else None

    def neighbour(self, step_id: str, dx: int, dy: int) -> str:
        """The step `dx` generations on and `dy` lanes down, or the nearest one to it."""
        index, column = self.places[step_id]
        column = max(column + dx, 0)
        while column < self.lanes[index].first_column:
            index = self.places[self.lanes[index].steps[0].parent or ""].lane
        lane = self.lanes[min(max(index + dy, 0), len(self.lanes) - 1)]
        return lane.steps[min(max(column - lane.first_column, 0), len(lane.steps) - 1)].id
