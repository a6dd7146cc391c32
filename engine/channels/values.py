"""Channels that hold one value at a time."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..constants import MISSING
from ..errors import InvalidUpdateError
from ..types import Overwrite
from .base import FoldedChannel, Value


class LastValue(FoldedChannel[Value]):
    """The channel of a key with no reducer. It takes one write in a step."""

    guard = True

    def fold(self, stored: Any, updates: Sequence[Any]) -> Any:
        if self.guard and len(updates) > 1:
            raise InvalidUpdateError(
                f"At key {self.key!r}: Can receive only one value per step, and got {len(updates)}. "
                "Give the key a reducer, as in Annotated[list, operator.add]."
            )
        if not updates:
            return MISSING
        last = updates[-1]
        return last.value if type(last) is Overwrite else last


class AnyValue(LastValue[Value]):
    """Takes the last of several writes, and is cleared by a step with none."""

    guard = False
    ticks = True


class EphemeralValue(LastValue[Value]):
    """Holds a write for the next step only."""

    ticks = True

    def __init__(self, typ: Any, guard: bool = True) -> None:
        super().__init__(typ)
        self.guard = guard


class UntrackedValue(LastValue[Value]):
    """Holds a value for the length of a run, and is left out of history."""

    def __init__(self, typ: Any, guard: bool = True) -> None:
        super().__init__(typ)
        self.guard = guard
