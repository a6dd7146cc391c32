"""What the window remembers."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, Field

from engine.worker.protocol.pins import Pin
from engine.worker.protocol.running import Breakpoint
from engine.worker.protocol.settings import RunSettings
from studio.project.home import home
from studio.project.project import Project
from studio.project.remembered import Remembered


class AppSettings(Remembered):
    recent: list[Path] = Field(default_factory=list)
    theme: Literal["system", "light", "dark"] = "system"
    geometry: str = ""
    panel_sizes: dict[str, list[int]] = Field(default_factory=dict)

    @classmethod
    def read(cls) -> Self:
        return cls.read_from(home() / "settings.json")

    def note_opened(self, project: Path) -> None:
        self.recent = [project, *(path for path in self.read().recent if path != project)][:8]
        self.save()


class GraphSettings(BaseModel):
    breakpoints: list[Breakpoint] = []
    pins: list[Pin] = []
    """They hold no secret."""
    input: Any = None
    run_settings: RunSettings = RunSettings()
    """What new threads start with. It holds no secret."""
    thread: str | None = None
    rows_at_once: int = Field(default=4, ge=1)
    row_seconds: float = 300
    """These two are for batches."""


class ProjectSettings(Remembered):
    graph: str | None = None
    graphs: dict[str, GraphSettings] = Field(default_factory=dict)

    @classmethod
    def read(cls, project: Project) -> Self:
        return cls.read_from(project.data_folder / "settings.json")

    def of(self, graph: str) -> GraphSettings:
        if graph not in self.graphs:
            self.graphs[graph] = GraphSettings()
        return self.graphs[graph]
