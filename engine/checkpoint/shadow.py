"""Follows a live value from step to step, encoding only what has changed.

A shadow's `tree` shares every unchanged part with its last one, so the difference between the two is found by
identity. Dicts are followed key by key and lists item by item; anything else is encoded again as a whole.
"""

from __future__ import annotations

from itertools import compress, count, islice
from operator import is_not
from typing import Any

from ..constants import MISSING
from .encoder import Encoder, encode, is_json_object, is_plain
from .list_shadow import ListShadow
from .records import Tree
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
            tree = self._dict_of(list(value), items.follow(list(value.values())), items.kept)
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

    def tree_of(self, other: Any) -> Tree:
        """Another value's tree. A dict takes from here the very objects that both hold under one key."""
        if not (type(other) is type(self.value) is dict and (self.parts or self.items) and is_json_object(other)):
            return encode(other, describes=self._describes)
        values, trees, describes = self.value, self.tree, self._describes
        return {
            key: trees[key] if key in trees and values.get(key, MISSING) is item else encode(item, describes=describes)
            for key, item in other.items()
        }

    def _dict_of(self, keys: list[str], trees: list[Tree], kept: int = 0) -> Tree:
        """The first `kept` trees are known to be the old ones."""
        old = self.tree
        if type(old) is not dict or list(old) != keys[: len(old)]:
            return dict(zip(keys, trees, strict=True))
        replaced = list(compress(count(kept), map(is_not, islice(old.values(), kept, None), trees[kept:])))
        if not replaced:
            if len(old) == len(keys):
                return old
            self._shorter = old
        return old | {keys[place]: trees[place] for place in (*replaced, *range(len(old), len(keys)))}


def _encode_and_watch(value: Any, describes: bool) -> tuple[Tree, Watch]:
    encoder = Encoder(describes=describes, watches=True)
    return encoder.encode(value), encoder.watch
