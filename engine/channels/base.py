"""The contract of a state key: how one step's writes become its next value."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from copy import copy
from typing import Any, Generic, TypeVar

from ..constants import MISSING
from ..errors import EmptyChannelError

Value = TypeVar("Value")
Update = TypeVar("Update")
Stored = TypeVar("Stored")
Channel = TypeVar("Channel", bound="BaseChannel[Any, Any, Any]")


class BaseChannel(ABC, Generic[Value, Update, Stored]):
    """Subclass this with `get`, `update` and `from_checkpoint`. The engine itself calls only `fold` and `read`."""

    ticks = True
    """Whether the value can change in a step that does not write to it."""
    stores_its_value = False
    """Whether `read` gives back what `fold` returned."""
    prepare: Callable[[Any], Any] | None = None
    """Settles a write before it is streamed or saved, where the reducer would make something new of it each time."""

    def __init__(self, typ: Any, key: str = "") -> None:
        self.typ, self.key = typ, key

    @property
    def ValueType(self) -> Any:
        return self.typ

    @property
    def UpdateType(self) -> Any:
        return self.typ

    @abstractmethod
    def get(self) -> Value: ...

    @abstractmethod
    def update(self, values: Sequence[Update]) -> bool: ...

    @abstractmethod
    def from_checkpoint(self: Channel, checkpoint: Any) -> Channel: ...

    def checkpoint(self) -> Any:
        try:
            return self.get()
        except EmptyChannelError:
            return MISSING

    def is_available(self) -> bool:
        return BaseChannel.checkpoint(self) is not MISSING

    def copy(self: Channel) -> Channel:
        return self.from_checkpoint(self.checkpoint())

    def initial(self) -> Any:
        """What is stored before any write, or MISSING."""
        return self.from_checkpoint(MISSING).checkpoint()

    def fold(self, stored: Any, updates: Sequence[Update]) -> Any:
        channel = self.from_checkpoint(stored)
        channel.update(updates)
        return channel.checkpoint()

    def read(self, stored: Any) -> Any:
        return BaseChannel.checkpoint(self.from_checkpoint(stored))


class FoldedChannel(BaseChannel[Value, Any, Any]):
    """A channel that is wholly described by `fold`. The stateful methods follow from it."""

    ticks = False
    stores_its_value = True

    def __init__(self, typ: Any, key: str = "") -> None:
        super().__init__(typ, key)
        self.value = self.initial()

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self)

    def initial(self) -> Any:
        return MISSING

    @abstractmethod
    def fold(self, stored: Any, updates: Sequence[Any]) -> Any: ...

    def read(self, stored: Any) -> Any:
        return stored

    def get(self) -> Value:
        value: Value = self.read(self.value)
        if value is MISSING:
            raise EmptyChannelError(f"The key {self.key!r} has no value yet.")
        return value

    def update(self, values: Sequence[Any]) -> bool:
        old = self.value
        if values or self.ticks:
            self.value = self.fold(old, values)
        return bool(values) or self.value is not old

    def checkpoint(self) -> Any:
        return self.value

    def from_checkpoint(self: Channel, checkpoint: Any) -> Channel:
        channel = copy(self)
        vars(channel)["value"] = self.initial() if checkpoint is MISSING else checkpoint
        return channel
