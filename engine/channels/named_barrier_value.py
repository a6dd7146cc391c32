"""A channel that waits for a set of names."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..constants import MISSING
from ..errors import InvalidUpdateError
from ..unsupported import unsupported_class
from .base import FoldedChannel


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


NamedBarrierValueAfterFinish = unsupported_class(
    "NamedBarrierValueAfterFinish", "Join into a node that has defer=True."
)
