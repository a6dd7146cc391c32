"""Has transcripts played by workers of their own, so that no run, thread or store of the project is touched."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from itertools import count
from pathlib import Path
from queue import SimpleQueue
from tempfile import TemporaryDirectory
from threading import Lock

from engine.worker.protocol.faults import Failure
from engine.worker.protocol.loading import LoadFailed
from engine.worker.protocol.replay import Difference, LoadForReplay, Play, Played
from engine.worker.protocol.settings import RunSettings
from engine.worker.protocol.wire import Event
from engine.worker.transcripts.document import document_of, transcript_in
from engine.worker.transcripts.transcript import Transcript
from studio.errors import Cancelled, StepgraphError
from studio.project.needs import MissingVariable
from studio.project.project import Project
from studio.runner.failures import need_in
from studio.runner.overrides.secret_filter import SecretFilter
from studio.runner.replay.stand_ins import environment_for
from studio.runner.workers.requests import request_to_load
from studio.runner.workers.spare import Spare
from studio.runner.workers.waiting import next_in
from studio.runner.workers.worker import Exited, Worker


@dataclass(frozen=True)
class Verdict:
    difference: Difference | None = None
    steps: int = 0
    calls: int = 0
    live_calls: int = 0
    failure: Failure | None = None
    """Why it could not be played."""
    history: Path | None = None
    """It holds the steps that were taken, until the replayer is closed."""
    result: Transcript | None = None
    """What today's code did, where it was played to its end."""
    unread: frozenset[tuple[str, ...]] = frozenset()

    @property
    def is_same(self) -> bool:
        return not (self.difference or self.failure)


class Replayer:
    """`play` waits for its verdict. `cancel` may be called from any thread."""

    def __init__(self, project: Project, *, under_langgraph: bool = False, is_live: bool = False) -> None:
        self._project, self._under_langgraph, self._is_live = project, under_langgraph, is_live
        self._scratch, self._numbers = TemporaryDirectory(prefix="stepgraph-", ignore_cleanup_errors=True), count()
        self._events: SimpleQueue[tuple[Worker, Event | Exited]] = SimpleQueue()
        self._worker: Worker | None = None
        self._spare = Spare(lambda *news: self._events.put(news))
        self._started_for: object = None
        self._lock, self._is_cancelled = Lock(), False

    def expect_play(self) -> None:
        """Python starts while the transcript is read. A fault here is for the play to report."""
        with suppress(StepgraphError):
            variables = environment_for({}, self._project.variables(), is_live=self._is_live)
            self._spare.prepare(self._project.python(), variables, self._project.root)

    def play(self, transcript: Transcript, *, is_test: bool, to_end: bool = False) -> Verdict:
        """A test's code is given a stand-in for any key that it turns out to need."""
        while True:
            try:
                verdict = self._play(transcript, to_end)
            except StepgraphError as error:
                return Verdict(failure=Failure(str(error)))
            need = need_in(verdict.failure, self._project) if verdict.failure and is_test else None
            if not isinstance(need, MissingVariable) or need.name in transcript.variables or self._is_live:
                return verdict
            transcript = replace(transcript, variables={**transcript.variables, need.name: None})

    def with_only_what_it_reads(self, transcript: Transcript) -> Transcript:
        """The store holds other people's memories, which have no place in a test. Only a play shows what is needed."""
        if not any(step.store for step in transcript.steps):
            return transcript
        verdict = self.play(transcript, is_test=False)
        if not verdict.is_same:
            cause = verdict.failure.message if verdict.failure else "Today's code differs from it."
            raise StepgraphError(
                f"The test was not saved, as only a replay shows what the thread reads from the store. {cause} "
                "Replay the thread, and save the new branch."
            )
        steps = [
            replace(step, store=[item for item in step.store if tuple(item.place) not in verdict.unread])
            for step in transcript.steps
        ]
        return replace(transcript, steps=steps)

    def cancel(self) -> None:
        with self._lock:
            self._is_cancelled = True
            if self._worker:
                self._worker.kill()

    def rest(self) -> None:
        """Ends the worker. The histories stay."""
        if worker := self._worker:
            self._worker = None
            worker.kill()
            worker.join()

    def close(self) -> None:
        self.rest()
        self._spare.dismiss()
        self._scratch.cleanup()

    def _play(self, transcript: Transcript, to_end: bool) -> Verdict:
        secret_filter = SecretFilter(variables := self._variables_for(transcript))
        worker = self._worker_for(transcript, variables)
        history = Path(self._scratch.name, f"{next(self._numbers)}.db")
        given = _with_settings(transcript, secret_filter.restored)
        worker.send(Play(json.dumps(document_of(given)), str(history), to_end))
        while True:
            sender, event = next_in(self._events)
            if self._is_cancelled:
                raise Cancelled
            if sender is worker and isinstance(event, Played):
                failure = Failure(event.refusal) if event.refusal else None
                result = (
                    _with_settings(transcript_in(event.transcript), secret_filter.redacted)
                    if event.transcript
                    else None
                )
                result = result and replace(result, variables=transcript.variables)
                counts, unread = (event.steps, event.calls, event.live_calls), frozenset(event.unread)
                return Verdict(event.difference, *counts, failure, history, result, unread)
            if sender is worker and isinstance(event, LoadFailed | Exited):
                self.rest()
                return Verdict(
                    failure=event.failure if isinstance(event, LoadFailed) else Failure(f"Python {event.how}.")
                )

    def _variables_for(self, transcript: Transcript) -> dict[str, str]:
        withheld = {each.variable: None for step in transcript.steps for each in step.settings.withheld}
        listed = {**withheld, **transcript.variables}
        return environment_for(listed, self._project.variables(), is_live=self._is_live)

    def _worker_for(self, transcript: Transcript, variables: Mapping[str, str]) -> Worker:
        if self._worker and self._started_for == (transcript.graph, variables):
            return self._worker
        self.rest()
        project = self._project
        load = request_to_load(project, transcript.graph, history="")
        hidden = [name for name, value in transcript.variables.items() if value is None]
        with self._lock:
            if self._is_cancelled:
                raise Cancelled
            self._worker = self._spare.take(project.python(), variables)
        self._worker.send(LoadForReplay(asdict(load), self._under_langgraph, self._is_live, hidden))
        self._started_for = (transcript.graph, variables)
        return self._worker


def _with_settings(transcript: Transcript, change: Callable[[RunSettings], RunSettings]) -> Transcript:
    return replace(transcript, steps=[replace(step, settings=change(step.settings)) for step in transcript.steps])
