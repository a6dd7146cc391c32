"""Tells another copy of a project from another project. Neither has an id, and both may call their graph `agent`.

Two versions of a project have most lines of their code in common, wherever they lie. Two projects do not, unless they
have hardly left the template that they both came from, and then their packages or repositories may differ in name.
"""

import os
import re
import socket
import tomllib
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from studio.errors import StepgraphError
from studio.project.project import Project
from studio.text.listing import own_files

_MOST_FILES, _MOST_BYTES_OF_A_FILE, _MOST_LINES = 200, 200_000, 20_000
# Shorter lines, and imports, are much the same in every program.
_SHORTEST_LINE = 20
# Only the last part of the address, which forks and mirrors have in common.
_ORIGIN = re.compile(r'\[remote "origin"\][^[]*?\burl *= *[^\n]*?([\w.-]+?)(?:\.git)?/?\s*$', re.MULTILINE | re.ASCII)


class Fingerprint(NamedTuple):
    place: str
    """The same for as long as this copy stays where it is, however it is edited."""
    title: str
    package: str
    repository: str
    """These two are empty where a copy does not say."""
    lines: frozenset[int]
    """Checksums."""

    def resembles(self, other: "Fingerprint") -> bool:
        names = (self.package, other.package), (self.repository, other.repository)
        if any(ours and theirs and ours != theirs for ours, theirs in names):
            return False
        return 2 * len(self.lines & other.lines) >= min(len(self.lines), len(other.lines))


def fingerprint_of(project: Project) -> Fingerprint:
    host, lines = socket.gethostname(), set[int]()
    for file in _sources_of(project):
        if len(lines) < _MOST_LINES:
            lines.update(_lines_of(file))
    # Containers may have one host name and one path, and hold different projects.
    place = f"{host} {os.stat(project.root).st_ino} {project.path.as_uri()}"
    names = _package_of(project), _repository_of(project)
    return Fingerprint(place, f"{project.title} on {host}", *names, frozenset(lines))


def _sources_of(project: Project) -> list[Path]:
    if not project.has_manifest:
        return [project.path]
    folders = {project.root}
    # A fault in the manifest is for the load to report.
    with suppress(StepgraphError):
        sources = (Path(project.entry(name).source) for name in project.graph_names())
        folders = {source.parent if source.is_absolute() else project.root for source in sources}
    files = (file for folder in sorted(folders) for file in own_files(folder) if file.suffix == ".py")
    return list(islice(files, _MOST_FILES))


def _lines_of(file: Path) -> list[int]:
    try:
        with file.open("rb") as source:
            lines = [line.strip() for line in source.read(_MOST_BYTES_OF_A_FILE).splitlines()]
    except OSError:
        return []
    return [crc32(line) for line in lines if len(line) >= _SHORTEST_LINE and b"import " not in line]


def _package_of(project: Project) -> str:
    try:
        return str(tomllib.loads((project.root / "pyproject.toml").read_text("utf-8-sig"))["project"]["name"])
    except (OSError, LookupError, TypeError, ValueError):
        return ""


def _repository_of(project: Project) -> str:
    for folder in project.path.parents:
        with suppress(OSError):
            found = _ORIGIN.search((folder / ".git" / "config").read_text("ascii", "ignore"))
            return found[1].lower() if found else ""
    return ""
