"""Finds the Pythons that a project might run on. It only reads files: an interpreter that it finds is never started."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from json import detect_encoding
from pathlib import Path

_WINDOWS = sys.platform == "win32"
_USUAL_FOLDERS = (".venv", "venv", ".conda", "env", ".pixi/envs/default")
_CONDA_FILES = ("environment.yml", "environment.yaml")
_CONDA_NAME = re.compile(r"""^name:[^\S\n]*["']?([^\s"'#]+)""", re.MULTILINE)
_VENV_VERSION = re.compile(r"^version(?:_info)? *= *(\d+\.\d+(?:\.\d+)?)", re.MULTILINE)
_VERSIONED_NAME = re.compile(r"python3\.[1-9]\d(\.exe)?")
_LONGEST_FILE = 1_000_000


@dataclass(frozen=True)
class Interpreter:
    python: Path
    """Not resolved: a virtual environment's interpreter is a link, and is known by where the link is."""
    origin: str = ""
    """How it was found."""

    @property
    def prefix(self) -> Path:
        folder = self.python.parent
        return folder.parent if folder.name in ("bin", "Scripts") else folder

    @property
    def is_conda(self) -> bool:
        return os.path.isdir(self.prefix / "conda-meta")

    @property
    def is_virtual(self) -> bool:
        return os.path.isfile(self.prefix / "pyvenv.cfg")

    @property
    def name(self) -> str:
        """Its environment's, if it has one."""
        return self.prefix.name if self.is_conda or self.is_virtual else ""

    @property
    def version(self) -> str:
        """Empty where no file says."""
        if found := _VENV_VERSION.search(text_of(self.prefix / "pyvenv.cfg")):
            return found[1]
        return next((file.name.split("-")[1] for file in self.prefix.glob("conda-meta/python-[0-9]*.json")), "")

    @property
    def has_pip(self) -> bool:
        """uv leaves it out of the environments that it makes."""
        packages = "Lib/site-packages" if _WINDOWS else "lib/*/site-packages"
        return not self.is_virtual or any(self.prefix.glob(f"{packages}/pip"))

    def activation(self) -> dict[str, str]:
        """What a shell would set, so that a node which starts `python` or a package's script gets this one's."""
        if not self.name:
            return {}
        # conda keeps its DLLs and scripts apart on Windows.
        more = [self.prefix / "Library" / "bin", self.prefix / "Scripts"] if _WINDOWS and self.is_conda else []
        path = os.pathsep.join(map(str, [self.python.parent, *more, *os.get_exec_path()]))
        return {"PATH": path, "CONDA_PREFIX" if self.is_conda else "VIRTUAL_ENV": str(self.prefix)}


def likely_interpreters(folders: Iterable[Path]) -> Iterator[Interpreter]:
    """Those that a project in these folders may be meant for, best first. The last is our own."""
    for folder in folders:
        yield from _in([folder / name for name in _USUAL_FOLDERS], "in the project")
        for file in _CONDA_FILES:
            if named := _CONDA_NAME.search(text_of(folder / file)):
                yield from _in((each for each in _conda_prefixes() if each.name == named[1]), f"named by {file}")
    # Many shells start in conda's base environment, which says nothing about the project.
    conda = os.environ.get("CONDA_PREFIX") if os.environ.get("CONDA_DEFAULT_ENV") != "base" else None
    yield from _in(map(Path, filter(None, (os.environ.get("VIRTUAL_ENV"), conda))), "active")
    yield Interpreter(Path(sys.executable), "Stepgraph's own")


def other_interpreters() -> Iterator[Interpreter]:
    """The rest of those on this machine, to choose from."""
    yield from _in(_conda_prefixes(), "conda")
    for folder in map(Path, filter(os.path.isabs, os.get_exec_path())):
        pythons = [each for each in sorted(folder.glob("python3.*")) if _VERSIONED_NAME.fullmatch(each.name)]
        yield from (Interpreter(python, "on PATH") for python in pythons)


def text_of(file: Path) -> str:
    """Empty for a file that is absent or cannot be read."""
    try:
        content = file.read_bytes() if file.is_file() and file.stat().st_size < _LONGEST_FILE else b""
    except OSError:
        return ""
    # PowerShell writes `conda env export >` and `pip freeze >` as UTF-16.
    return content.decode(detect_encoding(content), errors="replace")


def _in(prefixes: Iterable[Path], origin: str) -> Iterator[Interpreter]:
    places = ("Scripts/python.exe", "python.exe") if _WINDOWS else ("bin/python",)
    pythons = (prefix / place for prefix in prefixes for place in places)
    return (Interpreter(python, origin) for python in pythons if os.path.isfile(python))


def _conda_prefixes() -> list[Path]:
    """conda, mamba and micromamba all list here each environment that they make."""
    listed = text_of(Path(os.path.expanduser("~/.conda/environments.txt"))).splitlines()
    return [Path(line.strip()) for line in (os.environ.get("CONDA_PREFIX", ""), *listed) if os.path.isabs(line.strip())]
