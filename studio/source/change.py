"""A planned change to source files, which can be shown, applied and undone."""

import difflib
import os
from contextlib import ExitStack
from dataclasses import dataclass, replace
from importlib.util import decode_source
from io import StringIO
from pathlib import Path

from studio.errors import StepgraphError
from studio.files import write_atomically


@dataclass(frozen=True)
class FileChange:
    path: Path
    before: bytes
    after: bytes


@dataclass(frozen=True)
class SourceChange:
    description: str
    files: tuple[FileChange, ...]
    needs_review: bool = False
    """Whether it reaches into the bodies of functions or into other files, and so should be shown first."""

    def diff(self, root: Path | None = None, context: int = 3) -> str:
        """A unified diff for people to read, with plain line ends. Files under `root` are named from there."""
        lines: list[str] = []
        for file in self.files:
            name = str(file.path.relative_to(root) if root and file.path.is_relative_to(root) else file.path)
            lines += difflib.unified_diff(_lines(file.before), _lines(file.after), name, name, n=context)
        return "".join(line.removesuffix("\n") + "\n" for line in lines)

    def inverse(self) -> "SourceChange":
        return replace(self, files=tuple(FileChange(f.path, f.after, f.before) for f in self.files))

    def apply(self) -> None:
        """Changes every file, or none."""
        try:
            for file in self.files:
                _check_writable(file)
            with ExitStack() as rollback:
                for file in self.files:
                    write_atomically(file.path, file.after)
                    rollback.callback(write_atomically, file.path, file.before)
                rollback.pop_all()
        except OSError as error:
            raise StepgraphError(f"{file.path}: cannot be written ({error.strerror}). Nothing was changed.") from error


def _check_writable(file: FileChange) -> None:
    if file.path.read_bytes() != file.before:
        raise StepgraphError(f"{file.path}: has changed on disk, so it was left as it is. Reload and try again.")
    # An atomic write replaces the file, which its own permissions would not prevent. Root passes `access` regardless.
    if not os.access(file.path, os.W_OK) or not file.path.stat().st_mode & 0o222:
        raise StepgraphError(f"{file.path}: is read-only. Make it writable, or edit a copy of the project.")


def _lines(content: bytes) -> list[str]:
    return StringIO(decode_source(content)).readlines()
