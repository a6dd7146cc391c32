"""A small record in a file of its own. It is all convenience, so a file that cannot be read counts as empty."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, PrivateAttr

from studio.files import write_atomically


class Remembered(BaseModel):
    version: Literal[1] = 1
    _file: Path = PrivateAttr()

    @classmethod
    def read_from(cls, file: Path) -> Self:
        record = cls()
        with suppress(OSError, ValueError, RecursionError):
            record = cls.model_validate(json.loads(file.read_bytes()))
        record._file = file
        return record

    def save(self) -> None:
        with suppress(OSError, ValueError):
            self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            # pydantic's own JSON refuses the surrogates of a path that the locale cannot read.
            write_atomically(self._file, json.dumps(self.model_dump(), indent=2, default=str).encode())
