"""One run's entry in the catalogue, and its claim on its thread. `Runner` keeps these off the front's thread."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from engine.errors import ClaimLostError, HistoryError
from engine.worker.protocol.faults import Failure
from engine.worker.protocol.loading import Loaded
from engine.worker.protocol.running import EditState, RunEnded, StartRun
from engine.worker.protocol.settings import RunSettings
from engine.worker.protocol.shape import NodePath
from studio.runner.endings import death_in_run, record_end
from studio.runner.history.catalogue import Catalogue
from studio.runner.history.titles import title_for
from studio.runner.workers.worker import Exited

Job = StartRun | EditState


class Entry:
    def __init__(self, catalogue: Catalogue, job: Job, graph: str, loaded: Loaded) -> None:
        self._catalogue, self._job, self._graph, self._loaded = catalogue, job, graph, loaded
        self.run: str | None = None
        """The run's id, from its beginning to its end."""

    def begin(self, kept: RunSettings) -> Job | RunEnded:
        """Gives the job as the worker is to get it, or else why it cannot start. `kept` has no secrets."""
        job, catalogue = self._job, self._catalogue
        shape, version = self._loaded.shape, self._loaded.code_version
        has_input = isinstance(job, StartRun) and bool(job.input)
        try:
            claim = catalogue.claims.take(job.thread)
            self.run = catalogue.begin_run(
                job.thread, self._graph, title_for(job), shape, version, has_input=has_input, settings=kept
            )
        except HistoryError as error:
            catalogue.claims.release(job.thread)
            return RunEnded("failed", Failure(str(error)))
        return replace(job, claim=claim, settings=replace(job.settings, withheld=kept.withheld))

    def end(self, how: RunEnded | Exited, running: Sequence[NodePath]) -> RunEnded:
        """Gives the ending as it is to be told, with any failure to record it."""
        catalogue, thread = self._catalogue, self._job.thread
        run, self.run = self.run, None
        ended = how if isinstance(how, RunEnded) else RunEnded("failed", Failure(f"Python {how.how}."))
        if run is None:
            return ended
        try:
            if isinstance(how, Exited):
                ended = death_in_run(how, catalogue, thread, running, self._loaded.shape)
            # A thread that was taken over is for its new holder to describe.
            with suppress(ClaimLostError):
                record_end(catalogue, thread, run, ended, had_begun=bool(running))
        except HistoryError as error:
            return replace(ended, failure=ended.failure or Failure(str(error)))
        finally:
            catalogue.claims.release(thread)
        return ended
