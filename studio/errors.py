"""The one exception that the fronts show to a person as it is."""


class StepgraphError(Exception):
    """Something that the user can mend. The message names the place, the cause and the way out."""
