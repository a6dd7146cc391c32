"""State keys whose value the run supplies. They are never written or stored."""

from .is_last_step import IsLastStep, RemainingSteps

__all__ = ["IsLastStep", "RemainingSteps"]
