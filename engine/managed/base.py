"""The contract of a key whose value the run supplies."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar

Value = TypeVar("Value")


class Steps(NamedTuple):
    step: int
    stop: int
    """The first step that the recursion limit forbids."""


class ManagedValue(ABC, Generic[Value]):
    """Name a subclass in a schema, as `Annotated[type, Subclass]`."""

    @staticmethod
    @abstractmethod
    def get(steps: Steps) -> Value: ...


ManagedValueSpec: TypeAlias = type[ManagedValue[Any]]
ManagedValueMapping: TypeAlias = Mapping[str, ManagedValueSpec]
