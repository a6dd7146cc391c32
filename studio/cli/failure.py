"""How a command says that it has failed."""

import json
import sys


def print_failure(message: str, as_json: bool, thread: str | None = None) -> None:
    print(message, file=sys.stderr)
    if as_json:
        print(failure_as_json(message, thread))


def failure_as_json(message: str, thread: str | None = None) -> str:
    """In the shape of a run's report, so that a script reads every outcome in one way."""
    return json.dumps({"thread": thread, "status": "failed", "values": {}, "interrupts": [], "error": message})
