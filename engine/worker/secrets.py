"""Keeps the environment's keys and passwords out of the output and the errors that history stores."""

from __future__ import annotations

import os
import re
from collections import OrderedDict
from functools import cache
from threading import Lock

from ..secret_names import SHORTEST_SECRET, secrets_among

# A server registers each of its callers' own secrets, so the oldest are forgotten.
_MOST_REGISTERED = 2_000

_registered: OrderedDict[str, str] = OrderedDict()
_registering = Lock()


def without_secrets(text: str) -> str:
    pattern, names = known_secrets()
    return pattern.sub(lambda found: f"[{names[found[0]]}]", text) if names else text


def start_of_unfinished_secret(text: str) -> int:
    """Where the text ends in what may go on to be a secret, or else its length."""
    earliest = len(text)
    for secret in known_secrets()[1]:
        start = text.find(secret[0], max(len(text) - len(secret), 0))
        while 0 <= start < earliest and not secret.startswith(text[start:]):
            start = text.find(secret[0], start + 1)
        earliest = min(start, earliest) if start >= 0 else earliest
    return earliest


def known_secrets() -> tuple[re.Pattern[str], dict[str, str]]:
    """A pattern that finds any secret, and each secret's name by its value."""
    return _cached_scan()


def register_secret(name: str, secret: str) -> None:
    """For one that is not in the environment, such as from a run's settings."""
    with _registering:
        is_new = secret not in _registered
        _registered[secret] = name
        _registered.move_to_end(secret)
        if len(_registered) > _MOST_REGISTERED:
            _registered.popitem(last=False)
        if is_new:
            rescan_secrets()


def rescan_secrets() -> None:
    """Call it once the project is imported, since that may have loaded more variables."""
    # A new cache, because a scan that another thread has begun would put its stale result into a cleared one.
    global _cached_scan
    _cached_scan = cache(_scan)


def _scan() -> tuple[re.Pattern[str], dict[str, str]]:
    found = _registered | secrets_among(os.environ.items())
    names = {value: name for value, name in found.items() if len(value) >= SHORTEST_SECRET}
    return re.compile("|".join(map(re.escape, sorted(names, key=len, reverse=True)))), names


_cached_scan = cache(_scan)
