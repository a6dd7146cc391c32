"""The channel of a key with a reducer."""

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
        self.operator, self.prepare = operator, getattr(operator, "prepare", None)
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
