"""Keeps the environment's keys out of stored rows, even where a node or a tool has copied one into the state.

A key is written as a mask, and a process whose environment has the same key reads it as the key again. So a run, a
fork and the window see exactly what the step saw, while a copy of the database gives nothing away. A mask is as long as
its key, because patches count characters. Until `mask_keys_of` is called, nothing is masked.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from typing import Any

from ..secret_names import secrets_among

# Too long to guess: a mask typed into the state would be read back as the key.
_DIGEST_BYTES = 6
# Long enough for the digest, and unlike a word or a file's name: once the variable changes, the text is lost.
_KEY = re.compile(r"(?=.*\d)(?=.*[A-Za-z])(?!.*\.json$)[!#-\[\]-~]{16,}")
_JSON_ESCAPE = r"\\u....|\\."

_masks: dict[str, str] = {}
_keys: dict[str, str] = {}


def mask_keys_of(variables: Iterable[tuple[str, str]]) -> None:
    """Masks the keys among these variables in every row that this process writes from now on."""
    global _masks, _keys
    found = {key: _mask(key) for key in secrets_among(variables) if _KEY.fullmatch(key)}
    # New tables, since other threads may be reading the old.
    _masks, _keys = _masks | found, _keys | {mask: key for key, mask in found.items()}


def masked(json_text: str) -> str:
    return _swapped(json_text, _masks)


def unmasked(json_text: str) -> str:
    return _swapped(json_text, _keys)


def with_keys_hidden(tree: Any) -> Any:
    """Hides keys irreversibly, for a title or an export. Call it before shortening a text, which could cut a key."""
    return json.loads(_swapped(json.dumps(tree), dict.fromkeys(_masks, "[hidden]"))) if _masks else tree


def _mask(key: str) -> str:
    """It does not name the variable, which may be another on the next machine."""
    from hashlib import blake2b

    digest = blake2b(key.encode(), digest_size=_DIGEST_BYTES).hexdigest()
    room = len(key) - len(digest) - len("[ ]")
    return f"[{'hidden'[:room]:*<{room}} {digest}]"


def _swapped(json_text: str, table: dict[str, str]) -> str:
    for sought in table:
        if sought in json_text:
            # Escapes are matched too, so that the `n` of a `\n` is never taken for the start of a key.
            pattern = "|".join([_JSON_ESCAPE, *map(re.escape, sorted(table, key=len, reverse=True))])
            return re.sub(pattern, lambda found: table.get(found[0], found[0]), json_text)
    return json_text
