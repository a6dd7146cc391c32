"""The folders whose code the window may run.

Trust does not reach down into subfolders, or one file opened from Downloads would vouch for all that is unpacked there.
"""

import os
from hashlib import sha256
from pathlib import Path

from studio.errors import StepgraphError
from studio.project.home import home


def is_trusted(folder: Path) -> bool:
    return os.path.isfile(_mark_of(folder))


def set_trusted(folder: Path, trusted: bool = True) -> None:
    mark = _mark_of(folder)
    try:
        if trusted:
            mark.parent.mkdir(parents=True, exist_ok=True)
            mark.write_bytes(os.fsencode(os.path.realpath(folder)))
        else:
            mark.unlink(missing_ok=True)
    except OSError as error:
        raise StepgraphError(f"{mark.parent}: cannot be written ({error.strerror}).") from error


def _mark_of(folder: Path) -> Path:
    # A file for each folder, so that two windows cannot undo each other's answers.
    return home() / "trusted" / "1" / sha256(os.fsencode(os.path.realpath(folder))).hexdigest()
