"""A pydantic model that is kept in a JSON file. It holds only preferences, so an unreadable file counts as empty.

Several windows may hold the same file, so a save is a three-way merge: it writes only what this window has changed.
"""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, PrivateAttr

from studio.files import write_atomically

# As far as the fields of one graph's settings. Below that, a value is one window's or the other's as a whole.
_MERGED_LEVELS = 3


class _Header(BaseModel):
    version: int


class Remembered(BaseModel):
    version: Literal[1] = 1
    _file: Path = PrivateAttr()
    _last_saved: dict[str, Any] = PrivateAttr()

    @classmethod
    def read_from(cls, file: Path) -> Self:
        record = cls()
        with suppress(OSError, ValueError, RecursionError):
            record = cls.model_validate(json.loads(file.read_bytes()))
        record._file, record._last_saved = file, record._given()
        return record

    def save(self) -> None:
        with suppress(OSError, ValueError, RecursionError):
            if _Header.model_validate(json.loads(self._file.read_bytes())).version > self.version:
                return
        with suppress(OSError, ValueError):
            if repr(mine := self._given()) == repr(self._last_saved):
                return
            merged = _merged(self._last_saved, mine, self.read_from(self._file)._last_saved, _MERGED_LEVELS)
            self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            # pydantic's own JSON refuses the surrogates of a path that the locale cannot read.
            write_atomically(
                self._file, json.dumps(self.model_validate(merged).model_dump(), indent=2, default=str).encode()
            )
            self._last_saved = mine

    def _given(self) -> dict[str, Any]:
        return self.model_dump(exclude_defaults=True)


def _merged(before: dict[str, Any], mine: dict[str, Any], theirs: dict[str, Any], levels: int) -> dict[str, Any]:
    merged = {key: value for key, value in theirs.items() if key in mine or key not in before}
    for key, value in mine.items():
        if levels > 1 and isinstance(value, dict):
            merged[key] = _merged(before.get(key, {}), value, theirs.get(key, {}), levels - 1)
        elif key not in before or repr(value) != repr(before[key]):
            merged[key] = value
    return merged
