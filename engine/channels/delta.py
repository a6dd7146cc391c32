"""A reducer that takes a whole step at once."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from .base import Value
from .binop import BinaryOperatorAggregate


class DeltaChannel(BinaryOperatorAggregate[Value]):
    """A reducer that takes a step's writes as one list. Every key is stored as differences, so that is all it adds."""

    def __init__(self, reducer: Callable[[Any, Any], Any], typ: Any = None, *, snapshot_frequency: int = 100) -> None:
        super().__init__(typ or list, reducer)

    def _reduce(self, stored: Any, updates: Sequence[Any]) -> Any:
        return self.operator(stored, list(updates))
