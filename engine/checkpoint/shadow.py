"""Follows a live value from step to step, encoding only what has changed.

A shadow's `tree` shares every unchanged part with its last one, so the difference between the two is found by
identity. Dicts are followed key by key and lists item by item; anything else is encoded again as a whole.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from itertools import chain, compress, islice, repeat
from operator import is_not
from typing import Any

from ..constants import MISSING
from .differences import Patch, difference, extension
from .encoder import Encoder, encode
from .list_shadow import ListShadow
from .records import Tree
from .walk import is_json_object, is_plain
from .watch import Watch

_DEEPEST_FOLLOWED_DICT = 3
# A shadow for each key costs a call for each at every step. A larger dict is followed as the list of its values.
_MOST_PARTS = 32


class Shadow:
    def __init__(self, describes: bool, depth: int = 0) -> None:
        self._describes, self._depth = describes, depth
        self.value: Any = MISSING
        self.tree: Tree = None
        self._earlier: Tree = MISSING
        """The tree as it was before the last changes, if those only added to a list, or set a dict's keys."""
        self._keys_set: list[str] = []
        # At most one of these is set, by what the value was last time.
        self.parts: dict[str, Shadow] | None = None
        self.items: ListShadow | None = None
        self._watch: Watch | None = None

    def adopt(self, value: Any, tree: Tree) -> None:
        """Starts from a value just decoded from `tree`, so it need not be encoded again. Only lists gain from it."""
        if type(tree) is list:
            self.value, self.items = value, ListShadow(self._describes)
            self.items.adopt(value, tree)

    def follow(self, value: Any) -> Tree:
        parts = items = watch = None
        self._earlier = MISSING
        if is_plain(value):
            tree = value
        elif type(value) is list:
            items = self.items or ListShadow(self._describes)
            tree, self._earlier = items.follow(value), items.shorter
        elif type(value) is not dict or self._depth >= _DEEPEST_FOLLOWED_DICT or not is_json_object(value):
            is_unchanged = value is self.value and self._watch and not self._watch.changed()
            tree, watch = (self.tree, self._watch) if is_unchanged else _encode_and_watch(value, self._describes)
        elif len(value) > _MOST_PARTS:
            items = self.items or ListShadow(self._describes)
            tree = self._dict_of(list(value), items.follow(list(value.values())), items.touched)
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

    def change(self, old: Tree, new: Tree) -> Patch:
        """`difference(old, new)`, found without a search if they are this shadow's last two trees."""
        if old is new or old is MISSING or old is not self._earlier or new is not self.tree:
            return difference(old, new)
        if type(new) is list:
            return extension(old, new)
        return changes_at(self._keys_set, old, new, self.parts or {})

    def tree_of(self, other: Any) -> Tree:
        """Another value's tree. A dict takes from here the very objects that both hold under one key."""
        if not (type(other) is type(self.value) is dict and (self.parts or self.items) and is_json_object(other)):
            return encode(other, describes=self._describes)
        values, trees, describes = self.value, self.tree, self._describes
        return {
            key: trees[key] if key in trees and values.get(key, MISSING) is item else encode(item, describes=describes)
            for key, item in other.items()
        }

    def _dict_of(self, keys: list[str], trees: list[Tree], touched: slice = slice(0, None)) -> Tree:
        """Outside `touched`, the trees are known to be the old ones."""
        old = self.tree
        if type(old) is not dict or list(old) != keys[: len(old)]:
            return dict(zip(keys, trees, strict=True))
        olds = chain(islice(old.values(), touched.start, None), repeat(MISSING))
        changed = dict(compress(zip(keys[touched], trees[touched], strict=True), map(is_not, trees[touched], olds)))
        self._earlier, self._keys_set = old, list(changed)
        return old | changed if changed else old


def changes_at(keys: Iterable[str], old: Tree, new: Tree, shadows: Mapping[str, Shadow]) -> Patch:
    """The patch to a dict that has the old one's keys and perhaps more, and differs from it at most at `keys`."""
    changes = {}
    for key in keys:
        compare = shadows[key].change if key in shadows else difference
        if patch := compare(old.get(key, MISSING), new[key]):
            changes[key] = patch
    return ["{", changes] if changes else None


def _encode_and_watch(value: Any, describes: bool) -> tuple[Tree, Watch]:
    encoder = Encoder(describes=describes, watches=True)
    return encoder.encode(value), encoder.watch
