"""A channel for what cannot or must not be stored."""

from typing import Any

from .base import Value
from .last_value import LastValue


class UntrackedValue(LastValue[Value]):
    """Holds a value for the length of a run, and is left out of history."""

    def __init__(self, typ: Any, guard: bool = True) -> None:
        super().__init__(typ)
        self.guard = guard
