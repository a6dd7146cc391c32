"""The window's copy of history: the list of threads, and all of the one on show.

Whatever waits for the database is called `read` or `open`, and any thread may call it. What it finds is set aside
until the window's thread calls `take_in`, so nothing changes under a panel while it draws.
"""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from threading import Lock
from weakref import finalize

from studio.gc_tuning import FullGcPause
from studio.runner.history.catalogue import Catalogue
from studio.runner.history.records import RunRecord, ThreadSummary
from studio.runner.threads.thread import Step, Thread, take_apart
from studio.runner.threads.trail import Trails
from studio.runner.why.mistakes import Sighting, sightings_at
from studio.runner.why.provenance import Provenance

# One full pass of the collector over so many steps takes about a frame.
_STEPS_OF_A_LONG_THREAD = 3_000


class ThreadList:
    def __init__(self) -> None:
        self.threads: dict[str, ThreadSummary] = {}
        """The graph's, newest first. It is replaced whole, and only if history has changed."""
        self.of_all_graphs: dict[str, ThreadSummary] = {}
        self._reading = Lock()
        self._revision: object = None

    def read(self, catalogue: Catalogue, graph: str | None) -> None:
        with self._reading:
            if (revision := (graph, catalogue.revision())) != self._revision:
                self.of_all_graphs = {each.id: each for each in catalogue.threads()}
                self.threads = {id: each for id, each in self.of_all_graphs.items() if each.graph == graph}
                self._revision = revision


class Mirror:
    """One thread, with its runs and what is worked out from its steps. It is empty until it has read."""

    def __init__(self, catalogue: Catalogue, thread: str, endings: ExitStack) -> None:
        """A long thread is freed once nothing refers to it, or at the latest when `endings` is closed."""
        self.thread = Thread(catalogue.history, thread, reads=False)
        self.trails, self.provenance = Trails(self.thread), Provenance(self.thread)
        self.runs: list[RunRecord] = []
        self.sightings: list[Sighting] = []
        self._catalogue, self._endings = catalogue, endings
        self._reading = Lock()
        self._runs_read = self.runs
        self._is_long = False

    def open(self, is_wanted: Callable[[], bool]) -> None:
        """Does all that takes longer for a longer thread, and so must end before another thread uses the mirror."""
        with FullGcPause():
            self.read(is_wanted)
            self.take_in()
            for branch in self.thread.branches.get("", ()):
                if is_wanted():
                    self.trails.at(tip := branch.steps[-1])
                    self.provenance.sum_up_to(tip)
            if is_wanted() and (latest := self.thread.latest):
                self.thread.values(latest.parent or latest)

    def read(self, is_wanted: Callable[[], bool] = lambda: True) -> None:
        with self._reading:
            # Only the last run can have changed. Runs come first, so that one which has ended has all of its steps.
            known = self._runs_read
            latest = self._catalogue.runs(self.thread.id, since=known[-1].id if known else "")
            if known and not (latest and latest[0].id == known[-1].id):
                known, latest = [], self._catalogue.runs(self.thread.id)
            for run in latest:
                self._catalogue.shape(run.shape)
            self.thread.read(is_wanted)
            if latest != self._runs_read[-1:] or not known:
                self._runs_read = known[:-1] + latest

    @property
    def has_news(self) -> bool:
        return self.thread.has_news or (self._runs_read is not self.runs and self._runs_read != self.runs)

    def take_in(self) -> list[Step]:
        """Returns the new steps."""
        # Runs first, as in `read`, which may be under way on another thread.
        self.runs = self._runs_read
        added = self.thread.take_in()
        self.sightings += sightings_at(added)
        if len(self.thread.steps) > _STEPS_OF_A_LONG_THREAD and not self._is_long:
            self._is_long = True
            ending = finalize(self.thread, FullGcPause().end_after, partial(take_apart, self.thread.steps))
            ending.atexit = False
            self._endings.callback(ending)
        return added
