"""A channel for writers that agree."""

from .base import Value
from .last_value import LastValue


class AnyValue(LastValue[Value]):
    """Takes the last of several writes, and is cleared by a step with none."""

    guard = False
    ticks = True
