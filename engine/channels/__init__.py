"""The kinds of state key. Name one in a schema as `Annotated[type, Channel]`."""

from .any_value import AnyValue
from .base import BaseChannel
from .binop import BinaryOperatorAggregate
from .delta import DeltaChannel
from .ephemeral_value import EphemeralValue
from .last_value import LastValue, LastValueAfterFinish
from .named_barrier_value import NamedBarrierValue, NamedBarrierValueAfterFinish
from .topic import Topic
from .untracked_value import UntrackedValue

__all__ = [
    "AnyValue",
    "BaseChannel",
    "BinaryOperatorAggregate",
    "DeltaChannel",
    "EphemeralValue",
    "LastValue",
    "LastValueAfterFinish",
    "NamedBarrierValue",
    "NamedBarrierValueAfterFinish",
    "Topic",
    "UntrackedValue",
]
