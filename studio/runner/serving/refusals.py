"""Why a server's caller cannot have what it asked for. A request that is wrong in itself is a `WrongCall`."""

from studio.errors import StepgraphError


class Missing(StepgraphError):
    pass


class Conflict(StepgraphError):
    pass


class Unavailable(StepgraphError):
    """The same request may work later."""
