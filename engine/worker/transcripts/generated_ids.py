"""Tells an id that this process made at random from a constant that only looks like one."""

from __future__ import annotations

import re
import secrets
import uuid
from collections.abc import Callable
from functools import wraps
from typing import Any

_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
ANY_ID = re.compile(rf"(?i:{_UUID}|(?<![0-9a-f])[0-9a-f]{{6,}}(?![0-9a-f]))")
_SHORTEST_ID = 6

_made: dict[str, list[str]] = {}
"""The random hexadecimal that this process has made, by how it starts."""


def track_generated_ids() -> None:
    """Call it before the program is imported."""

    def tracked(make: Callable[..., Any]) -> Any:
        @wraps(make)
        def call(*args: Any, **kwargs: Any) -> Any:
            digits = str(id := make(*args, **kwargs)).replace("-", "")
            _made.setdefault(digits[:_SHORTEST_ID], []).append(digits)
            return id

        return call

    uuid.uuid4, secrets.token_hex = tracked(uuid.uuid4), tracked(secrets.token_hex)


def ids_made_in(text: str) -> tuple[str, ...]:
    return tuple(filter(was_generated, set(ANY_ID.findall(text))))


def was_generated(id: str) -> bool:
    digits = id.lower().replace("-", "")
    # Versions 1, 6 and 7 hold the time at which they were made. Checkpoints, tasks and LangChain's runs have those.
    is_timed = "-" in id and digits[12] in "167"
    return is_timed or any(each.startswith(digits) for each in _made.get(digits[:_SHORTEST_ID], ()))
