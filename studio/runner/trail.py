"""What a run has done up to a step: the nodes it visited, the edges it took, and who wrote each value."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from engine.checkpoint.differences import Patch
from engine.worker.shape import START, NodePath
from studio.runner.thread import ROOT, Step, Thread

# A trail is kept at every so many steps, so that finding any step's takes a bounded walk.
_STEPS_BETWEEN_KEPT = 100


@dataclass
class Trail:
    visits: dict[NodePath, int] = field(default_factory=dict)
    last_seconds: dict[NodePath, float] = field(default_factory=dict)
    taken: set[tuple[NodePath, NodePath]] = field(default_factory=set)
    seconds: float = 0
    writers: dict[str, str] = field(default_factory=dict)
    """By key. Unlike the rest, this reaches back past the run's input, over the whole thread."""

    def copy(self) -> "Trail":
        return Trail(dict(self.visits), dict(self.last_seconds), set(self.taken), self.seconds, dict(self.writers))

    def include(self, other: "Trail") -> None:
        for path, visits in other.visits.items():
            self.visits[path] = self.visits.get(path, 0) + visits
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

    def item_writer(self, step: Step, key: str, index: int) -> str:
        """Follows one item of a list back through the differences, to the step that put it there."""
        for each in step.lineage():
            patch = _changes_of(each).get(key)
            if patch is not None:
                earlier = _index_before(patch, index) if not each.row.whole else self._index_in_parent(each, key, index)
                if earlier is None:
                    return _writer_at(each, key, index)
                index = earlier
        return ""

    def _index_in_parent(self, step: Step, key: str, index: int) -> int | None:
        now = self._thread.values(step)[key][index]
        before = self._thread.values(step.parent).get(key) if step.parent else None
        return before.index(now) if isinstance(before, list) and now in before else None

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
            return Trail(writers=trail.writers)
        keys = {key for result in checkpoint.results for key, _ in result.writes}
        for key in _changes_of(step) if ROOT in keys else keys:
            trail.writers[key] = _writer_at(step, key, None)
        if before and checkpoint.source == "loop":
            trail.taken |= _edges_from(before)
            trail.seconds += max((result.microseconds for result in checkpoint.results), default=0) / 1e6
            for index, result in enumerate(checkpoint.results):
                path = (*step.path, result.node)
                trail.visits[path] = trail.visits.get(path, 0) + 1
                trail.last_seconds[path] = result.microseconds / 1e6
                for inner in self._thread.inner_steps(before, before.checkpoint.task_id(index), finished=True):
                    trail.include(self._own(inner))
                    trail.taken |= _edges_from(inner)
        return trail


def _edges_from(step: Step) -> set[tuple[NodePath, NodePath]]:
    routes = (*step.checkpoint.routes, *step.checkpoint.held)
    return {((*step.path, route.source), (*step.path, route.target)) for route in routes if route.kind != "input"}


def _changes_of(step: Step) -> dict[str, Patch]:
    """A patch for each key that the step changed."""
    changes = _by_key(step.row.change)
    return _by_key(changes[ROOT]) or changes if ROOT in changes else changes


def _by_key(patch: Patch) -> dict[str, Patch]:
    if patch and patch[0] == "=" and isinstance(patch[1], dict):
        return {key: ["=", tree] for key, tree in patch[1].items()}
    return patch[1] if patch and patch[0] == "{" else {}


def _index_before(patch: Sequence[Any], index: int) -> int | None:
    """Where an item stood before a list's patch, or None if the patch added or edited it."""
    for piece in patch[1:] if patch[0] == "[" else ():
        size = piece[2] - piece[1] if piece[0] == "k" else len(piece) - 1 if piece[0] == "a" else 1
        if index < size:
            return piece[1] + index if piece[0] == "k" else None
        index -= size
    return None


def _writer_at(step: Step, key: str, index: int | None) -> str:
    if step.checkpoint.source == "update":
        return "you"
    results = step.checkpoint.results
    writes = [(result.node, patch) for result in results for name, patch in result.writes if name in (key, ROOT)]
    if index is not None:
        # A write is stored as the ranges of the new list that it supplied.
        ranges = ((node, piece) for node, patch in writes if patch and patch[0] == "[" for piece in patch[1:])
        writes = [(node, piece) for node, piece in ranges if piece[0] == "k" and piece[1] <= index < piece[2]] or writes
    nodes = [node for node, _ in writes] or [result.node for result in results]
    return ", ".join(dict.fromkeys("input" if node == START else node for node in nodes))
