"""A small record in a file of its own. It is all convenience, so a file that cannot be read counts as empty."""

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
        with suppress(OSError, ValueError):
            record = cls.model_validate_json(file.read_bytes())
        record._file = file
        return record

    def save(self) -> None:
        with suppress(OSError, ValueError):
            self._file.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(self._file, self.model_dump_json(indent=2).encode())
