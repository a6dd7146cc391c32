"""How a command says that it has failed."""

import json

from studio.cli.terminal import warn


def print_failure(message: str, as_json: bool, thread: str | None = None) -> None:
    warn(message)
    if as_json:
        print(failure_as_json(message, thread))


def failure_as_json(message: str, thread: str | None = None) -> str:
    """In the shape of a run's report, so that a script reads every outcome in one way."""
    return json.dumps({"thread": thread, "status": "failed", "values": {}, "interrupts": [], "error": message})
