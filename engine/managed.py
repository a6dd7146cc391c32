"""State keys whose value the run supplies. They are never written or stored."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any


@dataclass(frozen=True)
class Managed:
    from_steps_left: Callable[[int], Any]


IsLastStep = Annotated[bool, Managed(lambda left: left == 1)]
RemainingSteps = Annotated[int, Managed(lambda left: left)]
