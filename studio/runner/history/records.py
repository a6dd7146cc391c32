"""What the catalogue says of a thread and of a run."""

import json
from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal
from uuid import uuid4

from engine.worker.protocol.faults import Failure
from engine.worker.protocol.settings import RunSettings

Status = Literal["running", "done", "waiting", "stopped", "failed", "edited"]


def new_thread_id() -> str:
    return str(uuid4())


IMPORTED = "imported"
"""The code version of a run that LangGraph made."""


@dataclass(frozen=True)
class ThreadSummary:
    """A thread, as its last run left it."""

    id: str
    graph: str
    title: str
    branches: int
    steps: int
    """On all its branches."""
    status: Status
    failure: Failure | None
    updated: float


@dataclass(frozen=True)
class RunRecord:
    id: str
    """Sorts just before the checkpoints that the run made."""
    shape: str
    code_version: str
    status: Status
    failure: Failure | None
    stored_settings: str

    @property
    def settings(self) -> RunSettings:
        """What the run was given, less its secrets."""
        return RunSettings.from_fields(json.loads(self.stored_settings))


@dataclass(frozen=True)
class PastRun:
    """A run that was made somewhere else."""

    id: str
    has_input: bool
    status: Status = "done"
    failure: Failure | None = None
    settings: RunSettings = field(default_factory=RunSettings)


def run_that_made(runs: Sequence[RunRecord], checkpoint: str) -> RunRecord | None:
    index = bisect(runs, checkpoint, key=lambda run: run.id)
    return runs[index - 1] if index else None
