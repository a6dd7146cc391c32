"""Who wrote a value: follows a key, or one item or field of it, back through a thread and into subgraphs.

The search walks from a step towards the root, reading each step's patch and writes. A list item's index is mapped back
through each patch, until a step is found that added or edited the item. If one task wrote it and that task called a
subgraph, the search continues from the subgraph's last step.

To keep a long thread quick, every run of `_STRETCH` steps has a cached summary of the keys that it touched, and the
search skips a stretch that cannot hold its answer.
"""

import sys
from dataclasses import dataclass, replace
from itertools import takewhile

from engine.checkpoint.differences import Patch
from engine.checkpoint.records import Tree
from engine.constants import START
from engine.worker.protocol.pins import PINNED
from engine.worker.protocol.shape import NodePath
from studio.runner.threads.tasks import names_of
from studio.runner.threads.thread import ROOT, Step, Thread
from studio.runner.why.patches import changes_at, index_before, items_kept, supplies
from studio.values.changes import same
from studio.values.children import children
from studio.values.tags import MISSING

Part = int | str | None
"""An item's index or a field's name. None is the key as a whole."""

_STRETCH = 16


@dataclass(frozen=True)
class Origin:
    step: Step
    """The first step that holds the value."""
    nodes: tuple[NodePath, ...] = ()
    """Empty for a person's edit."""
    task: str | None = None
    in_place: bool = False
    is_pinned: bool = False

    @property
    def writer(self) -> str:
        if not self.nodes:
            return "you"
        names = names_of(self.nodes)
        if self.in_place:
            return f"{names} (in place)"
        return f"{names} (pinned)" if self.is_pinned else names

    @property
    def is_input(self) -> bool:
        return any(node[-1] == START for node in self.nodes)


@dataclass(frozen=True)
class _Stretch:
    before: Step | None
    kept: dict[str, int]
    """For each key that was written or changed: how many of its first items stayed as they were."""


class Provenance:
    def __init__(self, thread: Thread) -> None:
        self._thread = thread
        self._known: dict[tuple[Step, str, Part], Origin | None] = {}
        self._stretches: dict[Step, _Stretch | None] = {}
        self._known_changes: dict[Step, dict[str, Patch]] = {}

    def of(self, step: Step, key: str, part: Part = None) -> Origin | None:
        """None for a value that nothing has written, such as a reducer's empty list."""
        if (step, key, part) not in self._known:
            self._known[step, key, part] = self._find(step, key, part)
        return self._known[step, key, part]

    def sum_up_to(self, last: Step) -> None:
        """Computes the summaries in advance, so that the first search is quick too."""
        for step in takewhile(lambda each: each not in self._stretches, last.lineage()):
            if step.number % _STRETCH == 0:
                self._stretch_to(step)

    def _find(self, step: Step | None, key: str, part: Part) -> Origin | None:
        while step:
            stretch = self._stretch_to(step) if step.number % _STRETCH == 0 else None
            if stretch and (key not in stretch.kept or (isinstance(part, int) and part < stretch.kept[key])):
                step = stretch.before
                continue
            if part is None:
                if origin := self._key_written_at(step, key):
                    return origin
            elif (earlier := self._part_before(step, key, part)) is None:
                return self._written_at(step, key, part)
            else:
                part = earlier
            step = step.parent
        return None

    def _stretch_to(self, last: Step) -> _Stretch | None:
        if last not in self._stretches:
            self._stretches[last] = self._sum_up(last)
        return self._stretches[last]

    def _sum_up(self, last: Step) -> _Stretch | None:
        """None for a stretch that holds a whole state, since only comparing could tell what that changed."""
        kept: dict[str, int] = {}
        for step in last.lineage():
            if step is not last and step.number % _STRETCH == 0:
                return _Stretch(step, kept)
            if step.row.whole:
                return None
            for result in step.checkpoint.results:
                for key, _ in result.writes:
                    kept.setdefault(key, sys.maxsize)
            for key, patch in () if step.is_input else changes_at(self._thread, step).items():
                if kept.get(key) != 0:
                    kept[key] = min(items_kept(patch), kept.get(key, sys.maxsize))
        return _Stretch(None, kept)

    def _changes(self, step: Step) -> dict[str, Patch]:
        if step not in self._known_changes:
            self._known_changes[step] = {} if step.is_input else changes_at(self._thread, step)
        return self._known_changes[step]

    def _key_written_at(self, step: Step, key: str) -> Origin | None:
        is_loop = step.checkpoint.source == "loop"
        written = [name for result in step.checkpoint.results for name, _ in result.writes] if is_loop else []
        # Comparing two whole states is slow, and after a task it could reveal only a change in place.
        is_plain = is_loop and step.row.whole and ROOT not in written
        if key not in written and (is_plain or key not in self._changes(step)):
            return None
        origin = self._written_at(step, key, None)
        # A subgraph returns all of its keys, whether or not it wrote them.
        is_passed_through = origin.step is step and self._ends(step, origin.task) and key not in self._changes(step)
        return None if is_passed_through else origin

    def _part_before(self, step: Step, key: str, part: int | str) -> int | str | None:
        """What the part was called a step earlier, or None if this step wrote it."""
        patch = self._changes(step).get(key)
        if patch is None or (patch[0] == "{" and not {part, "v"} & patch[1].keys()):
            return part
        if patch[0] == "[" and isinstance(part, int):
            return index_before(patch, part)
        old = self._value(step.parent, key, part) if step.parent else MISSING
        return part if same(old, self._value(step, key, part)) else None

    def _written_at(self, step: Step, key: str, part: Part) -> Origin:
        results, before = step.checkpoint.results, step.parent
        if step.checkpoint.source != "loop" or before is None:
            return Origin(step)
        writes = [(at, patch) for at, each in enumerate(results) for name, patch in each.writes if name in (key, ROOT)]
        writers = [at for at, patch in writes if _holds(patch, part)] or [at for at, _ in writes]
        tasks = writers or range(len(results))
        nodes = tuple((*step.path, results[at].node) for at in tasks)
        is_pinned = any(PINNED in (results[at].notes or {}) for at in tasks)
        origin = Origin(step, nodes, before.checkpoint.task_id(tasks[-1]), not writers, is_pinned)
        return (len(tasks) == 1 and self._inside(origin, key, part)) or origin

    def _inside(self, outer: Origin, key: str, part: Part) -> Origin | None:
        """The node that wrote the value within a subgraph that the task called."""
        for end in reversed(self._ends(outer.step, outer.task)):
            inner_part, parts = part, children(self._thread.values(end).get(key))
            if part is not None:
                value = self._value(outer.step, key, part)
                if isinstance(part, int) and isinstance(parts, list):
                    # A reducer appends the subgraph's list, so an item is most likely as far from the end in both.
                    aligned = part + len(parts) - len(children(self._thread.values(outer.step)[key]) or ())
                    places = (at for at in (aligned, *range(len(parts))) if 0 <= at < len(parts))
                    inner_part = next((at for at in places if same(parts[at], value)), part)
                if not same(self._value(end, key, inner_part), value):
                    continue
            if (origin := self.of(end, key, inner_part)) and not origin.is_input:
                is_pinned = origin.is_pinned or outer.is_pinned
                return replace(origin, in_place=origin.in_place or outer.in_place, is_pinned=is_pinned)
        return None

    def _ends(self, step: Step, task: str | None) -> list[Step]:
        return self._thread.inner_steps(step.parent, task, finished=True) if step.parent and task else []

    def _value(self, step: Step, key: str, part: Part) -> Tree:
        parts = children(self._thread.values(step).get(key))
        if isinstance(parts, list):
            return parts[part] if isinstance(part, int) and part < len(parts) else MISSING
        return (parts or {}).get(str(part), MISSING)


def _holds(write: Patch, part: Part) -> bool:
    if isinstance(part, int):
        return supplies(write, part)
    # A write to a dict is stored whole, or as what the new value must lose to become it.
    return write is not None and (
        (write[0] == "=" and isinstance(write[1], dict) and part in write[1])
        or (write[0] == "{" and len(write) > 2 and part is not None and part not in write[2])
    )
