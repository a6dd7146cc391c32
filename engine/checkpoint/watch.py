"""Notices when anything inside a value is changed in place, far faster than encoding it again.

The encoder shows a watch each mutable part that it meets. The parts are kept in flat lists, so that checking all of
them is a few loops in C. Members are compared by identity, because `==` takes `1` for `True`.
"""

from __future__ import annotations

from collections.abc import Callable, Collection
from itertools import chain
from operator import is_
from typing import Any


class Watch:
    __slots__ = ("attributes", "empties", "groups", "members", "objects", "probes", "sizes", "text_fields", "texts")

    def __init__(self) -> None:
        self.empties: list[Collection[Any]] = []
        self.groups: list[Collection[Any]] = []
        self.sizes: list[int] = []
        self.members: list[Any] = []
        self.objects: list[Any] = []
        self.attributes: list[dict[str, Any]] = []
        self.texts: list[Any] = []
        self.text_fields: list[dict[str, Any]] = []
        self.probes: list[Callable[[], bool]] = []

    def add_collection(self, collection: Collection[Any]) -> None:
        if collection:
            self.groups.append(collection)
            self.sizes.append(len(collection))
            self.members += collection
        else:
            self.empties.append(collection)

    def add_dict(self, mapping: dict[Any, Any]) -> None:
        self.add_collection(mapping)
        if mapping:
            self.add_collection(mapping.values())

    def add_object(self, holder: Any) -> None:
        # Pydantic swaps the whole `__dict__` when it validates an assignment.
        self.objects.append(holder)
        self.attributes.append(vars(holder))
        self.add_dict(vars(holder))

    def add_text_object(self, holder: Any, fields: dict[str, Any]) -> None:
        """For an object that holds only text, `None` and empty containers, where `==` with a copy is exact."""
        self.texts.append(holder)
        self.text_fields.append(fields)

    def include(self, other: Watch) -> None:
        for name in self.__slots__:
            if part := getattr(other, name):
                getattr(self, name).extend(part)

    def changed(self) -> bool:
        try:
            return (
                any(self.empties)
                or list(map(vars, self.texts)) != self.text_fields
                or not all(map(is_, map(vars, self.objects), self.attributes))
                or list(map(len, self.groups)) != self.sizes
                or not all(map(is_, chain.from_iterable(self.groups), self.members))
                or not all(probe() for probe in self.probes)
            )
        except (TypeError, ValueError):
            # Text was replaced by something that refuses to be compared, such as an array.
            return True
