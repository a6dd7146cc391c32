"""Keys that tell a node how near the recursion limit is."""

from typing import Annotated

from .base import ManagedValue, Steps


class IsLastStepManager(ManagedValue[bool]):
    @staticmethod
    def get(steps: Steps) -> bool:
        return steps.stop - steps.step == 1


class RemainingStepsManager(ManagedValue[int]):
    @staticmethod
    def get(steps: Steps) -> int:
        return steps.stop - steps.step


IsLastStep = Annotated[bool, IsLastStepManager]
RemainingSteps = Annotated[int, RemainingStepsManager]
