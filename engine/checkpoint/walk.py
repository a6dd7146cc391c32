"""Traverses a value for the encoder: it copies what JSON holds exactly, and enforces the limits on depth and size.

A long list whose items have one type is encoded a level at a time, not an item at a time, so the loops run in C. Lists
are joined end to end, and dicts with the same keys are split into a column for each key. The result is the same as
item by item. Each `_many_*` method returns None where its items are not alike enough, and they are then taken singly.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable
from itertools import chain, repeat
from math import isfinite
from operator import setitem
from typing import Any

from ..errors import UnstorableValueError
from .columns import MANY, columns_of, cut, share_keys
from .records import Tree
from .size import CONTAINER, ITEM, LARGEST, TooLarge, size_of
from .watch import BlindWatch, Watch

DEEPEST_NESTING = 100
_PLAIN_INTS = range(-(2**63), 2**63)
_ONLY_TEXT = frozenset([str])
_ALWAYS_PLAIN = frozenset([str, bool, type(None)])
_SIZE_OF_EACH = {bytes: 1, bytearray: 1} | dict.fromkeys([list, tuple, dict, set, frozenset, deque], ITEM)


class TooDeep(Exception):
    """Unwinds a whole value. Carrying on beside a circle would take time that doubles with each level."""


class Walk:
    """Encodes a value and, if it `watches`, shows each of its mutable parts to `watch`."""

    _is_trial = False
    """Set while trying whether a value can be stored. It then raises, even if it otherwise `describes`."""

    def __init__(self, *, describes: bool = False, is_bounded: bool = False, watches: bool = False) -> None:
        self.watch = Watch() if watches else BlindWatch()
        self.describes = describes
        """Whether to store a description of what cannot be stored, or should not be, in place of refusing it."""
        self._is_bounded, self._size = is_bounded or describes, 0

    def encode(self, value: Any) -> Tree:
        self._size = 0
        try:
            tree = self._encode(value, 0)
        except TooDeep:
            return self._refuse(f"a {type_name(value)} that holds itself, or is over {DEEPEST_NESTING} levels deep")
        if self._is_bounded:
            size_of(tree)
        return tree

    def encode_alike(self, values: list[Any]) -> list[Tree] | None:
        """Their trees, or None if they must be encoded one by one. The caller checks their total size."""
        try:
            return self._together(values, set(map(type, values)), 0)
        except TooDeep:
            return None

    def _tagged(self, value: Any, depth: int) -> Tree:
        """The tree of a value that does not stand for itself."""
        raise NotImplementedError

    def _many_objects(self, values: list[Any], depth: int) -> list[Tree] | None:
        """The trees of many objects of one class, or None if they must be taken one by one."""
        raise NotImplementedError

    def _encode(self, value: Any, depth: int) -> Tree:
        if is_plain(value):
            return value
        if depth > DEEPEST_NESTING:
            raise TooDeep
        cls: Any = type(value)
        if self._is_bounded:
            self._count(CONTAINER + _SIZE_OF_EACH[cls] * len(value) if cls in _SIZE_OF_EACH else CONTAINER)
        if cls is dict and is_json_object(value):
            self.watch.add_json_object(value)
            return self._fields(value, depth + 1)
        if cls is list:
            self.watch.add_container(value)
            return self._items(value, depth + 1) if len(value) < MANY else self._column(value.copy(), depth + 1)
        return self._tagged(value, depth + 1)

    def _items(self, items: Iterable[Any], depth: int) -> list[Tree]:
        return [item if type(item) is str else self._encode(item, depth) for item in items]

    def _fields(self, fields: dict[str, Any], depth: int) -> dict[str, Tree]:
        if len(fields) >= MANY:
            return dict(zip(fields, self._column(list(fields.values()), depth), strict=True))
        trees = dict(fields)
        for name, value in trees.items():
            cls = type(value)
            if not (cls in _ALWAYS_PLAIN or (cls is int and value in _PLAIN_INTS)):
                trees[name] = self._encode(value, depth)
        return trees

    def _column(self, values: list[Any], depth: int) -> list[Tree]:
        """The trees of many values. If all are plain, it returns `values` itself, so pass a copy."""
        classes = set(map(type, values))
        if are_plain(values, classes):
            return values
        return self._together(values, classes, depth) or self._items(values, depth)

    def _together(self, values: list[Any], classes: set[type], depth: int) -> list[Tree] | None:
        if len(values) < MANY or len(classes) > 1 or depth > DEEPEST_NESTING:
            return None
        cls = type(values[0])
        if cls is list:
            return self._many_lists(values, depth + 1)
        return (self._many_records if cls is dict else self._many_objects)(values, depth + 1)

    def _many_lists(self, lists: list[list[Any]], depth: int) -> list[Tree] | None:
        # Where lists hold themselves, each level would be many times as long as the last.
        if len(set(map(id, lists))) < len(lists):
            return None
        self._count_all(lists)
        self.watch.add_containers(lists)
        items = list(chain.from_iterable(lists))
        trees = self._column(items, depth)
        return list(map(list.copy, lists)) if trees is items else cut(trees, map(len, lists))

    def _many_records(self, records: list[dict[Any, Any]], depth: int) -> list[Tree] | None:
        # The size is checked first because one large dict may be repeated, and `names` would then be vast.
        if "$" in records[0] or sum(map(len, records)) * ITEM > LARGEST:
            return None
        names = list(chain.from_iterable(records))
        if not (_ONLY_TEXT.issuperset(map(type, names)) and share_keys(records, names)):
            return None
        self._count_all(records)
        self.watch.add_json_objects(records, names)
        trees = list(map(dict.copy, records))
        for key, column in columns_of(records).items():
            if (encoded := self._column(column, depth)) is not column:
                # Sets the key in every tree. A deque of length 0 runs the loop in C.
                deque(map(setitem, trees, repeat(key), encoded), 0)
        return trees

    def _count_all(self, containers: list[Any]) -> None:
        if self._is_bounded:
            self._count(CONTAINER * len(containers) + ITEM * sum(map(len, containers)))

    def _count(self, size: int) -> None:
        """Adds a lower bound on a part's size, so that a huge value is refused before it has been encoded."""
        self._size += size
        if self._size > LARGEST:
            raise TooLarge

    def _refuse(self, what: str) -> Tree:
        if self.describes and not self._is_trial:
            return {"$": "opaque", "v": what}
        raise UnstorableValueError(what)


def is_plain(value: Any) -> bool:
    """Whether a value is immutable and stands for itself."""
    cls = type(value)
    if cls is str or value is None or cls is bool:
        return True
    return value in _PLAIN_INTS if cls is int else cls is float and isfinite(value)


def are_plain(items: list[Any], classes: set[type]) -> bool:
    """A fast `is_plain` for all, given their `classes`. It is false for mixed numbers, and if a sum overflows."""
    if classes == {float}:
        return isfinite(sum(items))
    if classes == {int}:
        return is_plain(min(items)) and is_plain(max(items))
    return classes <= _ALWAYS_PLAIN


def is_json_object(value: dict[Any, Any]) -> bool:
    return "$" not in value and _ONLY_TEXT.issuperset(map(type, value))


def type_name(value: Any) -> str:
    return f"{type(value).__module__}.{type(value).__qualname__}".removeprefix("builtins.")
