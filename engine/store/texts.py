"""Values as the text that the SQL store and cache hold."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

from ..checkpoint.decoder import decode
from ..checkpoint.encoder import encode
from ..errors import StoreError, UnstorableValueError

# ASCII, because a database takes no lone surrogate, and Postgres no NUL.
_to_json = json.JSONEncoder(check_circular=False, separators=(",", ":")).encode
_read_json = json.JSONDecoder().raw_decode


def to_text(value: Any, namespace: Sequence[str], key: str) -> str:
    try:
        return _to_json(encode(value))
    except UnstorableValueError as error:
        raise UnstorableValueError(
            f"The value for {key!r} in {tuple(namespace)!r} holds {error}, which cannot be stored. "
            "Keep only data in it."
        ) from None


def from_text(text: str) -> Any:
    try:
        tree = _read_json(text)[0]
    except (TypeError, ValueError) as error:
        raise StoreError(f"The database is damaged: a value cannot be read ({error}).") from error
    return decode(tree) if '"$"' in text else tree
