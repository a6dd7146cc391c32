"""Says what differs between the trees of two steps."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import repeat, zip_longest
from typing import TypeAlias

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


@dataclass(frozen=True)
class Entries:
    """The children of a value. A long list mostly starts as it did, and those entries are made only when read."""

    rest: list[Entry]
    unchanged: range = range(0)
    """The indexes of the `items` that come before the rest."""
    items: Sequence[Tree] = ()

    def __len__(self) -> int:
        return len(self.unchanged) + len(self.rest)

    def __iter__(self) -> Iterator[Entry]:
        for index in self.unchanged:
            yield index, self.items[index], self.items[index]
        yield from self.rest

    def between(self, start: int, stop: int) -> "Entries":
        before = len(self.unchanged)
        return Entries(
            self.rest[max(start - before, 0) : max(stop - before, 0)], self.unchanged[start:stop], self.items
        )

    def marks(self) -> list[Mark]:
        """Those of the entries whose values are not the very same."""
        return [mark(old, new) for _, old, new in self.rest if old is not new]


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
    return Entries([])


def _align_fields(before: dict[str, Tree], after: dict[str, Tree]) -> Entries:
    return Entries([(key, before.get(key, MISSING), after.get(key, MISSING)) for key in after | before])


def _align_items(before: list[Tree], after: list[Tree]) -> Entries:
    start = len(after) if before is after else _common_run(before, after)
    tail = _common_run(before[start:][::-1], after[start:][::-1])
    old_stop, new_stop = len(before) - tail, len(after) - tail
    rest = [
        *_align_middle(before[start:old_stop], after[start:new_stop], start),
        *zip(range(new_stop, len(after)), after[new_stop:], after[new_stop:], strict=True),
    ]
    return Entries(rest, range(start), after)


def _common_run(before: list[Tree], after: list[Tree]) -> int:
    shared = shared_prefix(before, after)
    for index, (old, new) in enumerate(zip(before[shared:], after[shared:], strict=False), shared):
        if old is not new and not same(old, new):
            return index
    return min(len(before), len(after))


def _align_middle(before: list[Tree], after: list[Tree], start: int) -> list[Entry]:
    """Messages are matched by id, since trimming a conversation moves them all. Other items go by position."""
    if not before:
        return list(zip(range(start, start + len(after)), repeat(MISSING), after))
    unmatched = {_message_id(old): (index, old, MISSING) for index, old in enumerate(before, start)}
    if None in unmatched or len(unmatched) < len(before):
        return [(index, *pair) for index, pair in enumerate(zip_longest(before, after, fillvalue=MISSING), start)]
    kept: list[Entry] = []
    for index, new in enumerate(after, start):
        found = unmatched.pop(_message_id(new), None)
        kept.append((index, found[1] if found else MISSING, new))
    return [*unmatched.values(), *kept]


def _message_id(tree: Tree) -> str | None:
    identifier = payload(tree).get("id") if is_message(tree) else None
    return identifier if isinstance(identifier, str) else None
