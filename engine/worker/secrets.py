"""Keeps the environment's keys and passwords out of the output and the errors that history stores."""

from __future__ import annotations

import os
import re
from functools import cache

from ..pregel.settings import SECRET_NAME

# Anything shorter is a placeholder or a flag, and hiding it would garble ordinary text.
_SHORTEST_SECRET = 8


def without_secrets(text: str) -> str:
    pattern, names = _secrets()
    return pattern.sub(lambda found: f"[{names[found[0]]}]", text) if names else text


@cache
def _secrets() -> tuple[re.Pattern[str], dict[str, str]]:
    """Each secret's variable, by its value."""
    names = {
        value: name for name, value in os.environ.items() if SECRET_NAME.search(name) and len(value) >= _SHORTEST_SECRET
    }
    return re.compile("|".join(map(re.escape, sorted(names, key=len, reverse=True)))), names


def look_again() -> None:
    """For once the project is imported, since it may have loaded more variables itself."""
    _secrets.cache_clear()
