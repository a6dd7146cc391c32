"""A thread as one file: made without its secrets, read without trust, and browsed without its project."""

from pathlib import Path

SUFFIX = ".stepgraph"


def is_thread_file(path: Path) -> bool:
    return path.suffix.lower() == SUFFIX
