"""A session on a thread file. It never loads a graph, and without one nothing can run or read source."""

from typing import TYPE_CHECKING

from studio.project.settings import ProjectSettings
from studio.runner.history.records import RunRecord, run_that_made
from studio.ui.session import Session

if TYPE_CHECKING:
    from studio.runner.sharing.opening import ThreadFile


class FileSession(Session):
    def __init__(self, file: "ThreadFile") -> None:
        super().__init__(file, file.graph, ProjectSettings.read(file))
        self.file = file

    @property
    def older_run(self) -> RunRecord | None:
        """There is no code of today, so each step is drawn on the graph that it ran on."""
        return (run_that_made(self.runs, self.step.id) or self.runs[0]) if self.step else None

    def start(self) -> None:
        self.open_thread(self.file.thread)

    def close(self) -> None:
        super().close()
        self.file.close()
