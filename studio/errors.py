"""The exceptions that the fronts show to a person as they are."""


class StepgraphError(Exception):
    """Something that the user can mend. The message names the place, the cause and the way out."""


class WrongCall(StepgraphError):
    """The fault is in what was asked for, not in the project."""
