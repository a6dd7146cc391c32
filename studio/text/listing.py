"""Which files are a project's own, to be listed and typed in."""

import os
from collections.abc import Iterator
from pathlib import Path

_INSTALLED = {"site-packages", "dist-packages"}
_UNLISTED = {*_INSTALLED, "__pycache__", "node_modules"}
_TEXT_SUFFIXES = (".py", ".json", ".toml", ".yaml", ".yml", ".md", ".txt", ".env", ".env.example")


def is_own(path: Path, root: Path) -> bool:
    return path.is_relative_to(root) and _INSTALLED.isdisjoint(path.relative_to(root).parts)


def own_files(root: Path, most_folders: int = 500) -> Iterator[Path]:
    """The search is bounded, because a lone file's folder may be a whole home directory."""
    for _, (folder, inner, files) in zip(range(most_folders), os.walk(root), strict=False):
        is_environment = "pyvenv.cfg" in files and Path(folder) != root
        inner[:] = [] if is_environment else sorted(each for each in inner if each[0] != "." and each not in _UNLISTED)
        yield from (Path(folder, name) for name in sorted(files) if name.endswith(_TEXT_SUFFIXES))
