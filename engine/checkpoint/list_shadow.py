"""Follows a live list from step to step, encoding only the items that are new or have been edited.

It keeps the items that it last saw, with a tree and a watch for each. One merged watch tells cheaply whether any was
edited in place; those that were are forgotten, and so count as new. The new list is then matched with the old by
identity, from both ends, and only the stretch between is encoded.
"""

from __future__ import annotations

from itertools import compress, count
from operator import is_, is_not
from typing import Any

from ..constants import MISSING
from .columns import MANY
from .decoded_watch import watch_decoded
from .differences import Patch, add, keep, seem_to_share_items, shared_prefix
from .encoder import Encoder, encode
from .records import Tree
from .size import ITEM, size_of
from .walk import are_plain, is_plain
from .watch import CommonWatch, Watch

# Rebuilding the common watch takes a pass, so removed items stay in it until they are this fraction of the list.
_MOST_DEPARTED = 0.25
# Items that are encoded together are all encoded again if one is edited, and are all watched while one stays.
_MOST_TOGETHER = 256

_Known = dict[int, tuple[Tree, Watch | None]]
"""Items that need no encoding, by address."""


class ListShadow:
    def __init__(self, describes: bool) -> None:
        self._describes = describes
        self._start_afresh()

    def _start_afresh(self) -> None:
        self.items: list[Any] = []
        self._trees: list[Tree] = []
        self.shorter: list[Tree] = []
        """The trees as they were before the last items were added."""
        self.touched = slice(0, 0)
        """The stretch outside which the last `follow` found the items as they were."""
        self._watches: list[Watch | None] = []
        """One for each item. Items that came together share theirs."""
        self._watch = CommonWatch()
        self._departed = 0
        self._places: dict[int, int] = {}
        self._placed = 0

    def adopt(self, value: list[Any], trees: list[Tree]) -> None:
        watch = watch_decoded(value, describes=self._describes)
        self.items, self._trees, self._watches = value.copy(), trees, [watch] * len(value)
        self._watch.include(watch)

    def follow(self, value: list[Any]) -> list[Tree]:
        # If it seems wholly new, looking for edits in the old items is not worth the time.
        if self.items and len(value) >= MANY and not seem_to_share_items(self.items, value):
            self._start_afresh()
        if was_edited := self._watch.changed():
            self._forget_edited()
        kept = shared_prefix(self.items, value)
        rest = value[kept:]
        self.touched = slice(kept, len(value))
        if kept < len(self.items):
            ending = shared_prefix(self.items[kept:][::-1], rest[::-1])
            if len(value) == len(self.items):
                self.touched = slice(kept, len(value) - ending)
            self._replace(slice(kept, len(self.items) - ending), rest[: len(rest) - ending], was_edited)
        elif rest:
            trees, watches = self._encode_new(rest)
            self.items += rest
            self._watches += watches
            self.shorter, self._trees = self._trees, self._trees + trees
        return self._trees

    def differs_from(self, value: list[Any]) -> bool:
        return len(value) != len(self.items) or any(map(is_not, self.items, value)) or self._watch.changed()

    def _forget_edited(self) -> None:
        edited = {watch for watch in set(self._watches) if watch and watch.changed()}
        for place, watch in enumerate(self._watches):
            if watch in edited:
                self.items[place], self._watches[place] = MISSING, None
        self._watch_afresh()

    def _replace(self, stretch: slice, items: list[Any], was_edited: bool) -> None:
        leaving = zip(self.items[stretch], self._trees[stretch], watched := self._watches[stretch], strict=True)
        known: _Known = {id(item): (tree, watch) for item, tree, watch in compress(leaving, watched)}
        are_new = not was_edited and known.keys().isdisjoint(map(id, items))
        trees, watches = self._encode_new(items) if are_new else self._encode(items, known)
        # The old trees belong to a checkpoint.
        self._trees = self._trees.copy()
        self.items[stretch], self._trees[stretch], self._watches[stretch] = items, trees, watches
        self.shorter, self._places, self._placed = [], {}, 0
        self._departed += len(known)
        if self._departed > _MOST_DEPARTED * len(self.items):
            self._watch_afresh()

    def _encode_new(self, items: list[Any]) -> tuple[list[Tree], list[Watch | None]]:
        """Those that are alike are encoded together."""
        if len(items) < MANY:
            return self._encode(items, {})
        if are_plain(items, set(map(type, items))) and not self._describes:
            return items, [None] * len(items)
        size = 0
        trees: list[Tree] = []
        watches: list[Watch | None] = []
        for start in range(0, len(items), _MOST_TOGETHER):
            some, encoder = items[start : start + _MOST_TOGETHER], Encoder(describes=self._describes, watches=True)
            if encoded := encoder.encode_alike(some):
                self._watch.include(encoder.watch)
                watches += [encoder.watch] * len(some)
            else:
                encoded, separate = self._encode(some, {})
                watches += separate
            size = size_of(encoded, size) if self._describes else 0
            trees += encoded
        return trees, watches

    def _encode(self, items: list[Any], known: _Known) -> tuple[list[Tree], list[Watch | None]]:
        """Takes out of `known` what it finds there, and watches the rest."""
        size = size_of(None, ITEM * len(items)) if self._describes else 0
        trees: list[Tree] = []
        watches: list[Watch | None] = []
        encoders: list[Encoder] = []
        for item in items:
            if is_plain(item):
                tree, watch = item, None
            elif id(item) in known:
                tree, watch = known.pop(id(item))
            else:
                if not encoders or encoders[-1].watch.is_large():
                    encoders.append(Encoder(describes=self._describes, watches=True))
                tree, watch = encoders[-1].encode(item), encoders[-1].watch
            if self._describes:
                size = size_of(tree, size)
            trees.append(tree)
            watches.append(watch)
        for encoder in encoders:
            self._watch.include(encoder.watch)
        return trees, watches

    def _watch_afresh(self) -> None:
        self._watch, self._departed = CommonWatch(filter(None, dict.fromkeys(self._watches))), 0

    def holds(self, item: Any) -> bool:
        return id(item) in self._find_places()

    def patch_to(self, other: list[Any]) -> Patch:
        """How to make another list from this one, taking from here the very objects that both hold."""
        start = len(self.items) - len(other)
        if other and start >= 0 and all(map(is_, other, self.items[start:])):
            return ["[", ["k", start, len(self.items)]]
        patch: list[Any] = ["["]
        places = self._find_places()
        for item in other:
            if id(item) in places:
                keep(patch, places[id(item)])
            else:
                add(patch, encode(item, describes=self._describes))
        return patch

    def _find_places(self) -> dict[int, int]:
        self._places.update(zip(map(id, self.items[self._placed :]), count(self._placed)))
        self._placed = len(self.items)
        return self._places
