"""Notices when anything inside a value is changed in place, far faster than encoding it again.

The encoder shows a watch each mutable part that it meets. The parts are kept in flat lists, so that checking all of
them is a few loops in C. Members are compared by identity, because `==` takes `1` for `True`.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from gc import get_referents
from itertools import chain, filterfalse
from operator import is_not
from typing import Any

from ..constants import MISSING

_MOST_IN_A_SMALL_WATCH = 128
# A check makes several passes over its parts. With this many, the later ones find them in the processor's cache.
_MOST_IN_A_BLOCK = 4_000


class Watch:
    """Parallel lists: each list of live parts, such as `containers`, is followed by snapshots to compare it with."""

    def __init__(self) -> None:
        self.empties: list[Collection[Any]] = []
        self.groups: list[Collection[Any]] = []
        self.sizes: list[int] = []
        self.members: list[Any] = []
        self.containers: list[Collection[Any]] = []
        self.lengths: list[int] = []
        self.contents: list[Any] = []
        self.objects: list[dict[str, Any]] = []
        self.names: list[str] = []
        self.texts: list[dict[str, Any]] = []
        self.text_fields: list[Any] = []
        self.holders: list[Any] = []
        self.attributes: list[dict[str, Any]] = []
        self.probes: list[Callable[[], bool]] = []

    def add_collection(self, collection: Collection[Any]) -> None:
        if collection:
            self.groups.append(collection)
            self.sizes.append(len(collection))
            self.members += collection
        else:
            self.empties.append(collection)

    def add_container(self, container: list[Any] | dict[str, Any]) -> None:
        """For a plain list, or the values of a plain dict whose keys are text."""
        # This lists the contents of any number of them in one call, three times as fast as a loop over them.
        contents = get_referents(container)
        if contents and len(contents) == len(container):
            self.containers.append(container)
            self.lengths.append(len(container))
            self.contents += contents
        else:
            # It is empty, or an object's `__dict__`, whose values some Pythons leave to the object to list.
            self.add_collection(container.values() if isinstance(container, dict) and container else container)

    def add_dict(self, mapping: dict[Any, Any]) -> None:
        self.add_collection(mapping)
        if mapping:
            self.add_collection(mapping.values())

    def add_json_object(self, mapping: dict[str, Any]) -> None:
        """The keys are text, for which `==` is exact, and quicker."""
        if mapping:
            self.objects.append(mapping)
            self.names += mapping
        self.add_container(mapping)

    def add_attributes(self, holder: Any) -> None:
        # Pydantic swaps the whole `__dict__` when it validates an assignment.
        self.holders.append(holder)
        self.attributes.append(vars(holder))
        self.add_json_object(vars(holder))

    def add_slots(self, holder: Any, held: dict[str, Any]) -> None:
        self.probes.append(lambda: all(getattr(holder, name, MISSING) is item for name, item in held.items()))

    def add_message(self, fields: dict[str, Any], empties: list[Any], *, only_text: bool) -> None:
        """For the `__dict__` of a stock message, whose keys are fixed. Most hold only text, `None` and empties."""
        if only_text:
            self.texts.append(fields)
            self.text_fields += get_referents(fields)
        else:
            self.add_container(fields)
        # They add no values, until something is put in them.
        self.texts += empties

    def add_containers(self, containers: list[Any]) -> None:
        """`add_container` for many at once."""
        lengths, contents = list(map(len, containers)), get_referents(*containers)
        if len(contents) == sum(lengths):
            self.containers += containers
            self.lengths += lengths
            self.contents += contents
        else:
            for container in containers:
                self.add_container(container)

    def add_json_objects(self, mappings: list[dict[str, Any]], names: list[str]) -> None:
        """`add_json_object` for many at once. `names` are their keys, end to end."""
        self.objects += mappings
        self.names += names
        self.add_containers(mappings)

    def add_holders(self, holders: list[Any], attributes: list[dict[str, Any]]) -> None:
        """`add_attributes` for many at once, whose dicts have been added."""
        self.holders += holders
        self.attributes += attributes

    def add_groups(self, groups: list[Any]) -> list[Any]:
        """`add_collection` for many at once. Returns their members."""
        filled = list(filter(None, groups))
        members = list(chain.from_iterable(filled))
        self.empties += filterfalse(None, groups)
        self.groups += filled
        self.sizes += map(len, filled)
        self.members += members
        return members

    def add_messages(self, fields: list[dict[str, Any]]) -> list[Any]:
        """`add_message` for many at once. Returns their values."""
        values = get_referents(*fields)
        self.containers += fields
        self.lengths += map(len, fields)
        self.contents += values
        return values

    def is_large(self, most: int = _MOST_IN_A_SMALL_WATCH) -> bool:
        """Whether its parts would take long to encode again. A probe may stand for a whole array."""
        seen = len(self.contents) + len(self.members) + len(self.text_fields)
        return seen + len(self.probes) * (_MOST_IN_A_SMALL_WATCH + 1) > most

    def include(self, other: Watch) -> None:
        for mine, theirs in zip(vars(self).values(), vars(other).values(), strict=True):
            mine += theirs

    def changed(self) -> bool:
        try:
            return (
                any(self.empties)
                or get_referents(*self.texts) != self.text_fields
                or list(map(len, self.containers)) != self.lengths
                or len(contents := get_referents(*self.containers)) != len(self.contents)
                or not _are_same(contents, self.contents)
                or not _are_same(map(vars, self.holders), self.attributes)
                or list(map(len, self.groups)) != self.sizes
                or list(chain.from_iterable(self.objects)) != self.names
                or not _are_same(chain.from_iterable(self.groups), self.members)
                or not all(probe() for probe in self.probes)
            )
        except (TypeError, ValueError):
            # Text was replaced by something that refuses to be compared, such as an array.
            return True


class CommonWatch:
    """Many watches, merged into a few, so that a step which edits nothing makes few checks."""

    def __init__(self, watches: Iterable[Watch] = ()) -> None:
        self._blocks: list[Watch] = []
        for watch in watches:
            self.include(watch)

    def include(self, watch: Watch) -> None:
        if not self._blocks or self._blocks[-1].is_large(_MOST_IN_A_BLOCK):
            self._blocks.append(Watch())
        self._blocks[-1].include(watch)

    def changed(self) -> bool:
        return any(map(Watch.changed, self._blocks))


class BlindWatch(Watch):
    """Spares the cost of watching a value that is encoded only once."""

    def _ignore(self, *parts: Any, **named: Any) -> None:
        pass

    add_collection = add_container = add_dict = add_json_object = add_attributes = _ignore
    add_containers = add_json_objects = add_holders = _ignore


def _are_same(live: Iterable[Any], seen: list[Any]) -> bool:
    return not any(map(is_not, live, seen))
