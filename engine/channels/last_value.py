"""The channel of a plain key."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..constants import MISSING
from ..errors import InvalidUpdateError
from ..types import Overwrite
from ..unsupported import unsupported_class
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


LastValueAfterFinish = unsupported_class("LastValueAfterFinish", "Read the key in a node that has defer=True.")
