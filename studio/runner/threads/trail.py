"""What a run has done up to a step: the nodes it visited, the time they took, and the edges it followed."""

from dataclasses import dataclass, field

from engine.worker.protocol.shape import NodePath
from studio.runner.threads.thread import Step, Thread

# A trail is kept at every so many steps, so that finding any step's takes a bounded walk.
_STEPS_BETWEEN_KEPT = 32


@dataclass
class Trail:
    visits: dict[NodePath, int] = field(default_factory=dict)
    last_seconds: dict[NodePath, float] = field(default_factory=dict)
    total_seconds: dict[NodePath, float] = field(default_factory=dict)
    taken: set[tuple[NodePath, NodePath]] = field(default_factory=set)
    seconds: float = 0

    def copy(self) -> "Trail":
        return Trail(
            dict(self.visits), dict(self.last_seconds), dict(self.total_seconds), set(self.taken), self.seconds
        )

    def include(self, other: "Trail") -> None:
        for path, visits in other.visits.items():
            self.visits[path] = self.visits.get(path, 0) + visits
            self.total_seconds[path] = self.total_seconds.get(path, 0) + other.total_seconds[path]
        self.last_seconds.update(other.last_seconds)
        self.taken |= other.taken


class Trails:
    def __init__(self, thread: Thread) -> None:
        self._thread = thread
        self._kept: dict[str, Trail] = {}

    def at(self, step: Step) -> Trail:
        """The trail to a step, with those of the graphs around it and of the subgraphs it is in the middle of."""
        trail = self._own(step)
        outer = step.outer
        while outer:
            trail.include(around := self._own(outer))
            trail.taken |= _edges_from(outer)
            trail.seconds += around.seconds
            outer = outer.outer
        self._add_unfinished(trail, step)
        return trail

    def _add_unfinished(self, trail: Trail, step: Step) -> None:
        trail.taken |= _edges_from(step)
        for index in range(len(step.next)):
            for inner in self._thread.inner_steps(step, step.checkpoint.task_id(index), finished=False):
                trail.include(self._own(inner))
                self._add_unfinished(trail, inner)

    def _own(self, step: Step) -> Trail:
        line, trail = [], Trail()
        for each in step.lineage():
            if each.id in self._kept:
                trail = self._kept[each.id].copy()
                break
            line.append(each)
        for each in reversed(line):
            trail = self._extended(trail, each)
            if each.number % _STEPS_BETWEEN_KEPT == _STEPS_BETWEEN_KEPT - 1:
                self._kept[each.id] = trail.copy()
        return trail

    def _extended(self, trail: Trail, step: Step) -> Trail:
        before, checkpoint = step.parent, step.checkpoint
        if step.is_input:
            return Trail()
        if before and checkpoint.source == "loop":
            trail.taken |= _edges_from(before)
            longest, has_subgraphs = 0, len(self._thread.scopes) > 1
            for index, result in enumerate(checkpoint.results):
                longest = max(longest, result.microseconds)
                path = (*step.path, result.node)
                trail.visits[path] = trail.visits.get(path, 0) + 1
                trail.last_seconds[path] = seconds = result.microseconds / 1e6
                trail.total_seconds[path] = trail.total_seconds.get(path, 0) + seconds
                if has_subgraphs:
                    for inner in self._thread.inner_steps(before, before.checkpoint.task_id(index), finished=True):
                        trail.include(self._own(inner))
                        trail.taken |= _edges_from(inner)
            trail.seconds += longest / 1e6
        return trail


def _edges_from(step: Step) -> set[tuple[NodePath, NodePath]]:
    routes = (*step.checkpoint.routes, *step.checkpoint.held)
    return {((*step.path, route.source), (*step.path, route.target)) for route in routes if route.kind != "input"}
