"""Keeps unsaved text in the project's data folder, so that it outlives the window.

Each window has a recovery file of its own for each source file, and takes over only those of windows that have gone.
"""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict

from studio.errors import StepgraphError
from studio.files import write_atomically
from studio.text.buffer import Buffer
from studio.text.open_files import OpenFiles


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
    def __init__(self, data_folder: Path, window: str) -> None:
        self._folder, self._window = data_folder / "unsaved", window
        self._kept: dict[Path, Unsaved] = {}

    def restore(self, files: OpenFiles, is_open: Callable[[str], bool]) -> list[Path]:
        """Returns the recovery files that could not be read, which are set aside and never deleted.

        Where two windows left text for one file, the other's stays where it is, for the next time.
        """
        unreadable = []
        for left in sorted(self._folder.glob("*.json")):
            if is_open(left.stem.rpartition(".")[2]):
                continue
            try:
                unsaved = Unsaved.model_validate_json(left.read_bytes())
                if (file := self._file_for(unsaved)) in self._kept:
                    continue
                buffer = files.open(unsaved.path)
                buffer.begin_from(unsaved.began_from)
            except (OSError, ValueError, StepgraphError):
                with suppress(OSError):
                    unreadable.append(left.replace(left.with_suffix(f".{left.stat().st_mtime_ns}.unreadable")))
                continue
            with suppress(OSError):
                left.replace(file)
            buffer.text = buffer.saved_text
            files.replace(buffer, unsaved.text, f"Typing in {buffer.path.name}")
            buffer.look_at_disk()
            self._kept[file] = unsaved
        return unreadable

    def keep(self, texts: Sequence[Unsaved]) -> None:
        """Keeps these, and forgets what it kept of any other file."""
        wanted = {self._file_for(each): each for each in texts}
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

    def _file_for(self, unsaved: Unsaved) -> Path:
        return self._folder / f"{sha256(os.fsencode(unsaved.path)).hexdigest()[:16]}.{self._window}.json"
