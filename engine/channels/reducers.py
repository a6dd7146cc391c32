"""Channels that combine writes with what they hold."""

from __future__ import annotations

from collections import abc
from collections.abc import Callable, Sequence
from typing import Any, get_origin

from ..constants import MISSING
from ..errors import InvalidUpdateError
from ..types import Overwrite
from .base import FoldedChannel, Value

_CONCRETE: dict[Any, type] = {
    **dict.fromkeys([abc.Sequence, abc.MutableSequence], list),
    **dict.fromkeys([abc.Set, abc.MutableSet], set),
    **dict.fromkeys([abc.Mapping, abc.MutableMapping], dict),
}


class BinaryOperatorAggregate(FoldedChannel[Value]):
    """The channel of `Annotated[type, reducer]`. It starts from `type()`, where that can be called."""

    def __init__(self, typ: Any, operator: Callable[[Any, Any], Any]) -> None:
        self.operator = operator
        super().__init__(typ)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, BinaryOperatorAggregate):
            return False
        # Two schemas may each spell out the same lambda.
        names = {getattr(each.operator, "__name__", None) for each in (self, other)}
        return self.operator is other.operator or "<lambda>" in names

    def initial(self) -> Any:
        origin = get_origin(self.typ) or self.typ
        try:
            return _CONCRETE.get(origin, origin)()
        except Exception:
            return MISSING

    def fold(self, stored: Any, updates: Sequence[Any]) -> Any:
        overwrites = [value for update in updates if (value := _overwritten(update)) is not MISSING]
        if len(overwrites) > 1:
            raise InvalidUpdateError(f"At key {self.key!r}: Can receive only one Overwrite value per step.")
        return overwrites[0] if overwrites else self._reduce(stored, updates)

    def _reduce(self, stored: Any, updates: Sequence[Any]) -> Any:
        for update in updates:
            stored = update if stored is MISSING else self.operator(stored, update)
        return stored


class DeltaChannel(BinaryOperatorAggregate[Value]):
    """A reducer that takes a step's writes as one list. Every key is stored as differences, so that is all it adds."""

    def __init__(self, reducer: Callable[[Any, Any], Any], typ: Any = None, *, snapshot_frequency: int = 100) -> None:
        super().__init__(typ or list, reducer)

    def _reduce(self, stored: Any, updates: Sequence[Any]) -> Any:
        return self.operator(stored, list(updates))


class Topic(FoldedChannel[Sequence[Value]]):
    """The list of what was written in the last step or, with `accumulate`, in all steps."""

    stores_its_value = False

    def __init__(self, typ: Any, accumulate: bool = False) -> None:
        super().__init__(typ)
        self.ticks = not accumulate

    def fold(self, stored: Any, updates: Sequence[Any]) -> Any:
        items = [] if self.ticks or stored is MISSING else list(stored)
        for update in updates:
            items += update if isinstance(update, list) else [update]
        return items or MISSING

    def read(self, stored: Any) -> Any:
        return stored if stored is MISSING else list(stored)


class NamedBarrierValue(FoldedChannel[None]):
    """Has a value, `None`, once each of its names has been written."""

    stores_its_value = False

    def __init__(self, typ: Any, names: set[Any]) -> None:
        super().__init__(typ)
        self.names = names

    def fold(self, stored: Any, updates: Sequence[Any]) -> Any:
        if strangers := set(updates) - self.names:
            raise InvalidUpdateError(f"At key {self.key!r}: {strangers} is not among {self.names}.")
        return set(updates) if stored is MISSING else stored | set(updates)

    def read(self, stored: Any) -> Any:
        return None if stored == self.names else MISSING


def _overwritten(update: Any) -> Any:
    if type(update) is Overwrite:
        return update.value
    if type(update) is dict and 0 < len(update) < 3:
        # The two forms in which an Overwrite travels as JSON.
        if update.keys() == {"__overwrite__"}:
            return update["__overwrite__"]
        if update.keys() == {"type", "value"} and update["type"] == "__overwrite__":
            return update["value"]
    return MISSING
