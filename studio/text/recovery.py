"""Keeps unsaved text in the project's data folder, so that it outlives the window.

Each source file has a recovery file of its own, so two windows on one project leave each other's alone.
"""

import os
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict

from studio.errors import StepgraphError
from studio.files import write_atomically
from studio.text.buffer import Buffer
from studio.text.desk import Desk


class Unsaved(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_bytes="base64", val_json_bytes="base64")

    version: Literal[1] = 1
    path: Path
    text: str
    began_from: bytes
    """So that a change on disk while the window was closed is a conflict like any other."""

    @classmethod
    def of(cls, buffer: Buffer) -> Self:
        return cls(path=buffer.path, text=buffer.text, began_from=buffer.saved or b"")


class Recovery:
    def __init__(self, data_folder: Path) -> None:
        self._folder = data_folder / "unsaved"
        self._kept: dict[Path, Unsaved] = {}

    def restore(self, desk: Desk) -> list[Path]:
        """Returns the recovery files that could not be read, which are set aside and never deleted."""
        unreadable = []
        for file in sorted(self._folder.glob("*.json")):
            try:
                unsaved = Unsaved.model_validate_json(file.read_bytes())
                buffer = desk.open(unsaved.path)
                buffer.begin_from(unsaved.began_from)
            except (OSError, ValueError, StepgraphError):
                unreadable.append(file.replace(file.with_suffix(f".{file.stat().st_mtime_ns}.unreadable")))
                continue
            buffer.text = buffer.saved_text
            desk.replace(buffer, unsaved.text, f"Typing in {buffer.path.name}")
            buffer.look_at_disk()
            self._kept[file] = unsaved
        return unreadable

    def keep(self, texts: Sequence[Unsaved]) -> None:
        """Keeps these, and forgets what it kept of any other file."""
        wanted = {self._folder / f"{sha256(os.fsencode(each.path)).hexdigest()[:16]}.json": each for each in texts}
        try:
            for file, unsaved in wanted.items():
                if unsaved != self._kept.get(file):
                    self._folder.mkdir(parents=True, exist_ok=True)
                    write_atomically(file, unsaved.model_dump_json().encode())
                    self._kept[file] = unsaved
            for file in self._kept.keys() - wanted.keys():
                file.unlink(missing_ok=True)
                del self._kept[file]
        except (OSError, ValueError) as error:
            raise StepgraphError(f"{self._folder}: unsaved text cannot be kept here ({error}). Save it.") from error
