"""A worker that is started before it is needed, so that a reload does not wait for Python and the engine to load."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path

from engine.worker.protocol import Event
from studio.runner.worker import Exited, Worker


class Spare:
    """It has imported nothing of the user's, so it stays good however the code changes."""

    def __init__(self, deliver: Callable[[Worker, Event | Exited], None]) -> None:
        self._deliver = deliver
        self._worker: Worker | None = None
        self._started_with: tuple[Path, Mapping[str, str]] | None = None

    def prepare(self, python: Path, variables: Mapping[str, str]) -> None:
        self._worker, self._started_with = self.take(python, variables), (python, {**os.environ, **variables})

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
