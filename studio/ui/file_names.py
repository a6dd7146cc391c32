"""Qt takes a file's name for UTF-8, and Python takes it in the locale's encoding. Mostly those are the same."""

import os
from pathlib import Path


def name_for_qt(path: Path) -> str:
    return os.fsencode(path).decode(errors="replace")


def path_from_qt(name: str) -> Path:
    return Path(os.fsdecode(name.encode()))
