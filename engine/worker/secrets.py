"""Keeps the environment's keys and passwords out of the output and the errors that history stores."""

from __future__ import annotations

import os
import re
from functools import cache

from ..secret_names import SHORTEST_SECRET, secrets_among

# A server is given each of its callers' own.
_MOST_GIVEN = 2_000

_given: dict[str, str] = {}


def without_secrets(text: str) -> str:
    pattern, names = known_secrets()
    return pattern.sub(lambda found: f"[{names[found[0]]}]", text) if names else text


@cache
def known_secrets() -> tuple[re.Pattern[str], dict[str, str]]:
    """Each secret's variable, by its value."""
    named = secrets_among(os.environ.items())
    names = {value: name for value, name in (_given | named).items() if len(value) >= SHORTEST_SECRET}
    return re.compile("|".join(map(re.escape, sorted(names, key=len, reverse=True)))), names


def hide_too(name: str, secret: str) -> None:
    """For one that came with a run's settings."""
    is_new = _given.pop(secret, None) is None
    _given[secret] = name
    if len(_given) > _MOST_GIVEN:
        del _given[next(iter(_given))]
    if is_new:
        look_again()


def look_again() -> None:
    """For once the project is imported, since it may have loaded more variables itself."""
    known_secrets.cache_clear()
