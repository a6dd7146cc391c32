"""The exceptions that the fronts expect. They show a `StepgraphError` to the person as it is."""


class StepgraphError(Exception):
    """Something that the user can mend. The message names the place, the cause and the way out."""


class WrongCall(StepgraphError):
    """The fault is in what was asked for, not in the project."""


class Cancelled(Exception):
    """The person gave up on the work, so there is nothing to report."""
