"""What the window remembers. It is all convenience, so a file that cannot be read counts as empty."""

from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, PrivateAttr

from engine.worker.protocol import Breakpoint
from studio.files import write_atomically
from studio.project.home import home
from studio.project.project import Project


class _Remembered(BaseModel):
    version: Literal[1] = 1
    _file: Path = PrivateAttr()

    @classmethod
    def _read(cls, file: Path) -> Self:
        settings = cls()
        with suppress(OSError, ValueError):
            settings = cls.model_validate_json(file.read_bytes())
        settings._file = file
        return settings

    def save(self) -> None:
        with suppress(OSError, ValueError):
            self._file.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(self._file, self.model_dump_json(indent=2).encode())


class AppSettings(_Remembered):
    recent: list[Path] = []
    theme: Literal["system", "light", "dark"] = "system"
    geometry: str = ""
    panel_sizes: dict[str, list[int]] = {}

    @classmethod
    def read(cls) -> Self:
        return cls._read(home() / "settings.json")

    def note_opened(self, project: Path) -> None:
        self.recent = [project, *(path for path in self.recent if path != project)][:8]
        self.save()


class GraphSettings(BaseModel):
    breakpoints: list[Breakpoint] = []
    input: Any = None
    thread: str | None = None


class ProjectSettings(_Remembered):
    graph: str | None = None
    graphs: dict[str, GraphSettings] = {}

    @classmethod
    def read(cls, project: Project) -> Self:
        return cls._read(project.data_folder / "settings.json")

    def of(self, graph: str) -> GraphSettings:
        return self.graphs.setdefault(graph, GraphSettings())
