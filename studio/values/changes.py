"""Says what differs between the trees of two steps."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import chain
from typing import NamedTuple, TypeAlias

from engine.checkpoint.differences import shared_prefix
from studio.values.children import children
from studio.values.messages import is_message
from studio.values.tags import MISSING, Tree, payload

Entry: TypeAlias = tuple[str | int, Tree, Tree]
"""A child's name or index, its old value and its new one. Either value may be MISSING."""


class Mark(Enum):
    SAME = auto()
    ADDED = auto()
    CHANGED = auto()
    REMOVED = auto()


class _Run(NamedTuple):
    places: range
    entry_at: Callable[[int], Entry]
    mark: Mark | None = None
    """That of all its entries, where it is known without looking at them."""


@dataclass(frozen=True)
class Entries:
    """The children of a value. There may be millions, so an entry is made only when it is read."""

    runs: Sequence[_Run] = ()

    @classmethod
    def of(cls, entries: list[Entry]) -> "Entries":
        return cls([_Run(range(len(entries)), entries.__getitem__)])

    def __len__(self) -> int:
        return sum(len(run.places) for run in self.runs)

    def __iter__(self) -> Iterator[Entry]:
        return chain.from_iterable(map(run.entry_at, run.places) for run in self.runs)

    def between(self, start: int, stop: int) -> "Entries":
        runs = []
        for run in self.runs:
            runs.append(run._replace(places=run.places[max(start, 0) : max(stop, 0)]))
            start, stop = start - len(run.places), stop - len(run.places)
        return Entries(runs)

    def summed_up(self) -> tuple[Mark, int]:
        """The one way in which entries differ, and how many do. A mixture is a change, and those are not counted."""
        found, total = Mark.SAME, 0
        for run in filter(lambda run: run.places, self.runs):
            for each in [run.mark] if run.mark else (mark(*run.entry_at(place)[1:]) for place in run.places):
                if each is Mark.SAME:
                    continue
                if each is Mark.CHANGED or found not in (Mark.SAME, each):
                    return Mark.CHANGED, 0
                found, total = each, total + (len(run.places) if run.mark else 1)
        return found, total


def same(old: Tree, new: Tree) -> bool:
    """Equality that tells 1 from True and from 1.0, and does not look inside shared parts."""
    if old is new:
        return True
    if type(old) is not type(new):
        return False
    if isinstance(new, list):
        return len(old) == len(new) and _common_run(old, new) == len(new)
    if isinstance(new, dict):
        return old.keys() == new.keys() and all(same(old[key], item) for key, item in new.items())
    return bool(old == new)


def mark(old: Tree, new: Tree) -> Mark:
    if old is MISSING:
        return Mark.ADDED
    if new is MISSING:
        return Mark.REMOVED
    return Mark.SAME if same(old, new) else Mark.CHANGED


def align(old: Tree, new: Tree) -> Entries:
    """Pairs the children of two values, in the new order. A removed item keeps its old index."""
    after = children(new)
    before = after if old is new else children(old)
    kept = before if new is MISSING else after
    if isinstance(kept, dict):
        return _align_fields(before if isinstance(before, dict) else {}, after if isinstance(after, dict) else {})
    if isinstance(kept, list):
        return _align_items(before if isinstance(before, list) else [], after if isinstance(after, list) else [])
    return Entries()


def _align_fields(before: dict[str, Tree], after: dict[str, Tree]) -> Entries:
    keys = list(after | before)

    def entry_at(place: int) -> Entry:
        return keys[place], before.get(keys[place], MISSING), after.get(keys[place], MISSING)

    if before is after:
        return Entries([_Run(range(len(keys)), entry_at, Mark.SAME)])
    return Entries([_Run(range(len(keys)), entry_at, None if before else Mark.ADDED)])


def _align_items(before: list[Tree], after: list[Tree]) -> Entries:
    def unchanged(places: range) -> _Run:
        return _Run(places, lambda index: (index, after[index], after[index]), Mark.SAME)

    start = len(after) if before is after else _common_run(before, after)
    tail = _common_run(before[start:][::-1], after[start:][::-1]) if start < len(before) else 0
    old, new = range(start, len(before) - tail), range(start, len(after) - tail)
    middle = _by_message_id(before, old, after, new) or [
        _Run(old[: len(new)], lambda index: (index, before[index], after[index])),
        _Run(new[len(old) :], lambda index: (index, MISSING, after[index]), Mark.ADDED),
        _Run(old[len(new) :], lambda index: (index, before[index], MISSING), Mark.REMOVED),
    ]
    return Entries([unchanged(range(start)), *middle, unchanged(range(new.stop, len(after)))])


def _common_run(before: list[Tree], after: list[Tree]) -> int:
    shared = shared_prefix(before, after)
    for index in range(shared, min(len(before), len(after))):
        if before[index] is not after[index] and not same(before[index], after[index]):
            return index
    return min(len(before), len(after))


def _by_message_id(before: list[Tree], old: range, after: list[Tree], new: range) -> Sequence[_Run]:
    """Trimming a conversation moves all of its messages. Other items, for which this gives nothing, go by position."""
    unmatched: dict[str | None, Entry] = {}
    for index in old:
        if (name := _message_id(before[index])) is None or name in unmatched:
            return ()
        unmatched[name] = (index, before[index], MISSING)
    if not unmatched:
        return ()
    kept = [(at, unmatched.pop(_message_id(after[at]), (at, MISSING))[1], after[at]) for at in new]
    return Entries.of([*unmatched.values(), *kept]).runs


def _message_id(tree: Tree) -> str | None:
    identifier = payload(tree).get("id") if is_message(tree) else None
    return identifier if isinstance(identifier, str) else None
