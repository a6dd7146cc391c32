"""Follows a live value from step to step, encoding only what has changed.

A shadow's `tree` shares every unchanged part with its last one, so the difference between the two is found by
identity. Dicts are followed key by key and lists item by item; anything else is encoded again as a whole.
"""

from __future__ import annotations

from itertools import count
from operator import is_
from typing import Any

from ..constants import MISSING
from .differences import Patch, add, keep
from .encoder import Encoder, encode, is_json_object, is_plain
from .records import Tree
from .revival import watch_over
from .size import ITEM, size_of
from .watch import Watch

_DEEPEST_FOLLOWED_DICT = 3
# A shadow for each key costs a call for each at every step. A larger dict is followed as the list of its values.
_MOST_PARTS = 32


class Shadow:
    def __init__(self, describes: bool, depth: int = 0) -> None:
        self._describes, self._depth = describes, depth
        self.value: Any = MISSING
        self.tree: Tree = None
        self._shorter: Tree = MISSING
        """The tree as it was before the last additions, if those are all that has happened to it."""
        # At most one of these is set, by what the value was last time.
        self.parts: dict[str, Shadow] | None = None
        self.items: ListShadow | None = None
        self._watch: Watch | None = None

    def adopt(self, value: Any, tree: Tree) -> None:
        """Starts from a value that has just been decoded from `tree`. It is long lists for which that pays."""
        if type(tree) is list:
            self.value, self.items = value, ListShadow(self._describes)
            self.items.adopt(value, tree)

    def follow(self, value: Any) -> Tree:
        parts = items = watch = None
        self._shorter = MISSING
        if is_plain(value):
            tree = value
        elif type(value) is list:
            items = self.items or ListShadow(self._describes)
            tree, self._shorter = items.follow(value), items.shorter
        elif type(value) is not dict or self._depth >= _DEEPEST_FOLLOWED_DICT or not is_json_object(value):
            is_unchanged = value is self.value and self._watch and not self._watch.changed()
            tree, watch = (self.tree, self._watch) if is_unchanged else _encode_and_watch(value, self._describes)
        elif len(value) > _MOST_PARTS:
            items = self.items or ListShadow(self._describes)
            tree = self._dict_of(list(value), items.follow(list(value.values())))
        else:
            old = self.parts or {}
            parts = {key: old.get(key) or Shadow(self._describes, self._depth + 1) for key in value}
            tree = self._dict_of(list(value), [part.follow(value[key]) for key, part in parts.items()])
        self.value, self.tree, self.parts, self.items, self._watch = value, tree, parts, items, watch
        return tree

    def was_edited(self) -> bool:
        """Whether the value has changed in place since it was followed. It only looks, so tasks may be running."""
        if self._watch:
            return self._watch.changed()
        if type(self.value) is not dict:
            return self.items is not None and self.items.differs_from(self.value)
        now = self.value.copy()
        if list(now) != list(self.tree):
            return True
        if self.items:
            return self.items.differs_from(list(now.values()))
        return any(now[key] is not part.value or part.was_edited() for key, part in (self.parts or {}).items())

    def has_only_grown_from(self, tree: Tree) -> bool:
        return tree is self._shorter

    def _dict_of(self, keys: list[str], trees: list[Tree]) -> Tree:
        old = self.tree
        if type(old) is not dict or list(old) != keys[: len(old)] or not all(map(is_, old.values(), trees)):
            return dict(zip(keys, trees, strict=True))
        if (kept := len(old)) == len(keys):
            return old
        self._shorter = old
        return old | dict(zip(keys[kept:], trees[kept:], strict=True))


class ListShadow:
    def __init__(self, describes: bool) -> None:
        self._describes = describes
        self._start_again()

    def _start_again(self) -> None:
        self.items: list[Any] = []
        self._trees: list[Tree] = []
        self.shorter: list[Tree] = []
        """The trees as they were before the last items were added."""
        self._watches: list[Watch | None] = []
        self._watch = Watch()
        self._places: dict[int, int] = {}
        self._placed = 0

    def adopt(self, value: list[Any], trees: list[Tree]) -> None:
        watch = watch_over(value, describes=self._describes)
        self.items, self._trees, self._watches = value.copy(), trees, [watch] * len(value)
        self._watch.include(watch)

    def follow(self, value: list[Any]) -> list[Tree]:
        kept, edited = len(self.items), self._watch.changed()
        if edited or len(value) < kept or not all(map(is_, self.items, value)):
            # Adopted items share one watch.
            spoiled = {watch for watch in set(self._watches) if watch and watch.changed()} if edited else ()
            known = {
                id(item): (tree, watch)
                for item, tree, watch in zip(self.items, self._trees, self._watches, strict=True)
                if watch and watch not in spoiled
            }
            self._start_again()
            self._extend(value, known)
        elif len(value) > kept:
            self._extend(value[kept:], {})
        return self._trees

    def differs_from(self, value: list[Any]) -> bool:
        return len(value) != len(self.items) or not all(map(is_, self.items, value)) or self._watch.changed()

    def _extend(self, items: list[Any], known: dict[int, tuple[Tree, Watch]]) -> None:
        trees, watches = [], []
        size = size_of(None, ITEM * len(items)) if self._describes else 0
        for item in items:
            tree, watch = (
                (item, None) if is_plain(item) else known.get(id(item)) or _encode_and_watch(item, self._describes)
            )
            if self._describes:
                size = size_of(tree, size)
            trees.append(tree)
            watches.append(watch)
        for watch in filter(None, dict.fromkeys(watches)):
            self._watch.include(watch)
        self.items += items
        self._watches += watches
        self.shorter, self._trees = self._trees, self._trees + trees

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


def _encode_and_watch(value: Any, describes: bool) -> tuple[Tree, Watch]:
    encoder = Encoder(describes=describes)
    return encoder.encode(value), encoder.watch
