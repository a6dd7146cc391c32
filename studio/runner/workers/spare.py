"""A worker that is started before it is needed, so that a reload does not wait for Python and its libraries."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

from engine.worker.protocol.loading import LibraryImport, Preload
from engine.worker.protocol.wire import Event
from studio.runner.workers.worker import Exited, Worker


class Spare:
    """It imports the libraries that the last load did, but nothing of the user's, whose code has yet to change."""

    def __init__(self, deliver: Callable[[Worker, Event | Exited], None]) -> None:
        self.imports: Sequence[LibraryImport] = ()
        self._deliver = deliver
        self._worker: Worker | None = None
        self._started_with: tuple[Path, Mapping[str, str]] | None = None

    @property
    def has_libraries(self) -> bool:
        """Besides the engine, which is quick to import."""
        return any(each.module.partition(".")[0] not in ("langgraph", "engine") for each in self.imports)

    def prepare(self, python: Path, variables: Mapping[str, str], root: Path) -> None:
        waiting = self._worker
        self._worker, self._started_with = self.take(python, variables), (python, {**os.environ, **variables})
        if self._worker is not waiting:
            self._worker.send(Preload(str(root), [asdict(each) for each in self.imports]))

    def take(self, python: Path, variables: Mapping[str, str]) -> Worker:
        """The spare if it fits, or else a new worker."""
        if not (self._worker and self._worker.is_alive and self._started_with == (python, {**os.environ, **variables})):
            self.dismiss()
        worker, self._worker = self._worker, None
        return worker or Worker(python, variables, self._deliver)

    def dismiss(self) -> None:
        if self._worker:
            self._worker.kill()
            self._worker = None
