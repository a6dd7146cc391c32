"""Follows a live value from step to step, encoding only what has changed.

A shadow's `tree` shares every unchanged part with its last one, so the difference between the two is found by
identity. Dicts are followed key by key and lists item by item; anything else is encoded again as a whole.
"""

from __future__ import annotations

from itertools import count
from operator import is_
from typing import Any

from ..constants import MISSING
from .differences import Patch, add, difference, keep
from .encoder import Encoder, encode, is_json_object
from .records import Tree
from .watch import Watch

_DEEPEST_FOLLOWED_DICT = 3


class Shadow:
    def __init__(self, describes: bool, depth: int = 0) -> None:
        self._describes, self._depth = describes, depth
        self._forget()

    def _forget(self) -> None:
        self.value: Any = MISSING
        self.tree: Tree = None
        self._watch: Watch | None = None
        self._parts: dict[str, Shadow] = {}
        self._items: list[Any] = []
        self._item_watches: list[Watch | None] = []
        self._places: dict[int, int] = {}
        self._placed = 0

    def follow(self, value: Any) -> Tree:
        cls = type(value)
        if cls is not type(self.value):
            self._forget()
        if cls is list:
            self._follow_list(value)
        elif cls is dict and self._depth < _DEEPEST_FOLLOWED_DICT and is_json_object(value):
            self._follow_dict(value)
        elif value is not self.value or self._parts or (self._watch and self._watch.changed()):
            self._parts = {}
            self.tree, self._watch = self._encode(value)
        self.value = value
        return self.tree

    def patch_to(self, write: Any) -> Patch:
        """How to make `write` from this value. A reducer's result mostly repeats what was written to it."""
        if write is self.value:
            return None
        if type(write) is list and self._items:
            return self._patch_to_list(write)
        tree = encode(write, describes=self._describes)
        if type(write) is dict and len(write) * 2 > len(self._parts) > 0:
            return difference(self.tree, tree)
        return ["=", tree]

    def _patch_to_list(self, write: list[Any]) -> Patch:
        start = len(self._items) - len(write)
        if start >= 0 and all(map(is_, write, self._items[start:])):
            return ["[", ["k", start, len(self._items)]]
        patch: list[Any] = ["["]
        places = self._find_places()
        for item in write:
            if id(item) in places:
                keep(patch, places[id(item)])
            else:
                add(patch, encode(item, describes=self._describes))
        return patch

    def _find_places(self) -> dict[int, int]:
        self._places.update(zip(map(id, self._items[self._placed :]), count(self._placed)))
        self._placed = len(self._items)
        return self._places

    def _encode(self, value: Any) -> tuple[Tree, Watch | None]:
        cls = type(value)
        if cls is str or value is None or (cls is int and -1 << 62 < value < 1 << 62):
            return value, None
        encoder = Encoder(describes=self._describes)
        return encoder.encode(value, self._depth), None if cls is float or cls is bool else encoder.watch

    def _follow_dict(self, value: dict[str, Any]) -> None:
        old = self._parts
        parts = {key: old.get(key) or Shadow(self._describes, self._depth + 1) for key in value}
        tree = {key: part.follow(value[key]) for key, part in parts.items()}
        if not (old and list(old) == list(parts) and all(map(is_, tree.values(), self.tree.values()))):
            self.tree = tree
        self._parts = parts

    def _follow_list(self, value: list[Any]) -> None:
        kept = len(self._items)
        if self._watch is None or len(value) < kept or not all(map(is_, self._items, value)) or self._watch.changed():
            known = dict(zip(map(id, self._items), zip(self.tree or (), self._item_watches, strict=True), strict=True))
            self._watch, self._item_watches, self._places, self._placed = Watch(), [], {}, 0
            kept, tree = 0, []
        elif len(value) > kept:
            known, tree = {}, self.tree.copy()
        else:
            return
        for item in value[kept:]:
            entry = known.get(id(item))
            item_tree, watch = self._encode(item) if entry is None or (entry[1] and entry[1].changed()) else entry
            tree.append(item_tree)
            self._item_watches.append(watch)
            if watch:
                self._watch.include(watch)
        self._items[kept:] = value[kept:]
        self.tree = tree
