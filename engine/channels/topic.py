"""A channel that lists its writes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..constants import MISSING
from ..types import Overwrite
from .base import FoldedChannel, Value


class Topic(FoldedChannel[Sequence[Value]]):
    """The list of what was written in the last step or, with `accumulate`, in all steps."""

    stores_its_value = False

    def __init__(self, typ: Any, accumulate: bool = False) -> None:
        super().__init__(typ)
        self.ticks = not accumulate

    def fold(self, stored: Any, updates: Sequence[Any]) -> Any:
        items = [] if self.ticks or stored is MISSING else list(stored)
        for update in updates:
            if type(update) is Overwrite:
                items, update = [], update.value
            items += update if isinstance(update, list) else [update]
        return items or MISSING

    def read(self, stored: Any) -> Any:
        return stored if stored is MISSING else list(stored)
