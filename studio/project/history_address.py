"""The history that the person has chosen in place of each project's own: a Postgres URL or a SQLite file."""

import os
import re

from engine.database import is_postgres, shown
from studio.errors import WrongCall

VARIABLE = "STEPGRAPH_HISTORY"

# Taken for a path, another kind of address would make a file with a password in its name.
_OTHER_ADDRESS = re.compile(r"[\w+]{2,}:/|(host|dbname|user|password|port)\s*=|:memory:$")


def choose_history(address: str) -> None:
    """For every project that this process opens."""
    os.environ[VARIABLE] = address


def chosen_history() -> str | None:
    address = os.environ.get(VARIABLE, "").strip()
    if not address or is_postgres(address):
        return address or None
    if _OTHER_ADDRESS.match(address):
        raise WrongCall(f"{shown(address)}: a history is a postgresql:// URL, or the path of a SQLite file.")
    # The worker runs in another folder.
    return os.path.abspath(os.path.expanduser(address))
