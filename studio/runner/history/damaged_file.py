"""Moves a damaged history file out of the way, so that a new one can be started."""

from datetime import datetime
from pathlib import Path

from studio.errors import StepgraphError


def set_aside(history: Path) -> Path:
    """Moves it into a folder beside it, with its log, which holds the latest steps. Nothing is deleted."""
    folder = history.with_name(f"damaged-{datetime.now().astimezone():%Y-%m-%d-%H%M%S}")
    try:
        folder.mkdir()
        for file in (history.with_name(history.name + suffix) for suffix in ("-wal", "-shm", "")):
            if file.exists():
                file.rename(folder / file.name)
    except OSError as error:
        raise StepgraphError(f"{history}: cannot be moved ({error.strerror}). Move it aside yourself.") from error
    return folder / history.name
