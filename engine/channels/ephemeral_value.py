"""A channel that forgets."""

from typing import Any

from .base import Value
from .last_value import LastValue


class EphemeralValue(LastValue[Value]):
    """Holds a write for the next step only."""

    ticks = True

    def __init__(self, typ: Any, guard: bool = True) -> None:
        super().__init__(typ)
        self.guard = guard
