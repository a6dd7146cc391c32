"""Makes a change to several files all or nothing, even if the process is killed between two of them.

This is a write-ahead log. A record of the whole change is written first, named after the process, and deleted once
every file has been written. A later process that finds a dead process's record claims it by renaming it, and writes
the remaining files.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

import psutil
from pydantic import BaseModel, ConfigDict

from studio.errors import StepgraphError
from studio.files import write_atomically
from studio.project.home import intents_folder
from studio.source.change import FileChange, SourceChange


class _Intent(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_bytes="base64", val_json_bytes="base64")

    version: Literal[1] = 1
    description: str
    files: tuple[tuple[bytes, bytes, bytes], ...]
    """The path, which need not be UTF-8, and the content before and after."""


def apply_atomically(change: SourceChange) -> None:
    if len(change.files) < 2:
        change.apply()
        return
    files = tuple((os.fsencode(file.path.absolute()), file.before, file.after) for file in change.files)
    record = _record_of(os.getpid())
    try:
        record.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(record, _Intent(description=change.description, files=files).model_dump_json().encode())
    except OSError as error:
        raise StepgraphError(
            f"{record.parent}: cannot be written ({error.strerror}), and an edit of several files is noted there "
            "first. Nothing was changed."
        ) from error
    try:
        change.apply()
    finally:
        record.unlink(missing_ok=True)


def finish_interrupted_edits() -> Iterator[str]:
    """Yields a message for each edit that a killed process had left half made."""
    for left in sorted(intents_folder().glob("*.json")):
        if _is_under_way(left):
            continue
        try:
            intent = _Intent.model_validate_json(left.read_bytes())
            record = left.replace(_record_of(os.getpid()))
        except (OSError, ValueError):
            # Another process was quicker, or the record is for a later version to finish.
            continue
        files = [FileChange(Path(os.fsdecode(path)), before, after) for path, before, after in intent.files]
        outcome = _finish(intent.description, files)
        record.unlink(missing_ok=True)
        if outcome:
            yield f"The edit “{intent.description}” was cut short. {outcome}"


def _finish(description: str, files: list[FileChange]) -> str:
    held = {file: _content_of(file.path) for file in files}
    unwritten = tuple(file for file in files if held[file] != file.after)
    if not unwritten or all(held[file] == file.before for file in files):
        return ""
    try:
        # It writes nothing if one of these has changed since, which may be the person's own mending.
        SourceChange(description, unwritten).apply()
    except StepgraphError:
        return (
            f"It cannot be finished, since a file has changed or cannot be written. Check {_listed(tuple(files))}, "
            "which were left as they are."
        )
    return f"It has now been finished in {_listed(unwritten)}."


def _listed(files: tuple[FileChange, ...]) -> str:
    return ", ".join(str(file.path) for file in files)


def _content_of(path: Path) -> bytes | None:
    with suppress(OSError):
        return path.read_bytes()
    return None


def _record_of(pid: int) -> Path:
    # Process ids are used again.
    return intents_folder() / f"{pid}-{psutil.Process(pid).create_time():.0f}.json"


def _is_under_way(record: Path) -> bool:
    with suppress(psutil.Error, ValueError):
        pid = int(record.stem.partition("-")[0])
        return record == _record_of(pid) and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False
