"""The kinds of state key. Name one in a schema as `Annotated[type, Channel]`."""

from .base import BaseChannel
from .reducers import BinaryOperatorAggregate, DeltaChannel, NamedBarrierValue, Topic
from .values import AnyValue, EphemeralValue, LastValue, UntrackedValue

__all__ = [
    "AnyValue",
    "BaseChannel",
    "BinaryOperatorAggregate",
    "DeltaChannel",
    "EphemeralValue",
    "LastValue",
    "NamedBarrierValue",
    "Topic",
    "UntrackedValue",
]
