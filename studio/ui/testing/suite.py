"""The open graph's saved tests, and how each last came out."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from engine.worker.protocol.faults import Failure
from studio.errors import StepgraphError
from studio.runner.history.catalogue import Catalogue
from studio.runner.replay.branches import keep_as_thread, transcript_of
from studio.runner.replay.replayer import Replayer, Verdict
from studio.runner.replay.saved_tests import Coverage, SavedTest, save_test, saved_tests
from studio.ui.session import Session
from studio.ui.testing.replay_job import ReplayJob

News = Iterator[Callable[[], object]]


@dataclass(frozen=True)
class Entry:
    test: SavedTest
    stamp: object
    """Changes with the file."""
    graph: str | None = None
    """None if the file cannot be read, which is shown with every graph."""
    coverage: Coverage = field(default_factory=Coverage)
    verdict: Verdict | None = None


class Suite(QObject):
    changed = Signal()
    saved = Signal(object)

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session, self._project = session, session.project
        self._entries: dict[Path, Entry] = {}
        self.waiting: list[SavedTest] = []
        """Those of the run under way that have no verdict yet."""
        self.total = 0
        self.running, self._reading, self._saving = (ReplayJob(session, self) for _ in range(3))
        self.running.changed.connect(self._note_end)

    @property
    def entries(self) -> list[Entry]:
        graph = self._session.runner.graph
        return [entry for _, entry in sorted(self._entries.items()) if entry.graph in (None, graph)]

    @property
    def coverage(self) -> Coverage:
        covered = [entry.coverage for entry in self.entries]
        return Coverage(frozenset().union(*(r.nodes for r in covered)), frozenset().union(*(r.edges for r in covered)))

    def refresh(self) -> None:
        if not self._session.is_closed and (self._entries or saved_tests(self._project)):
            self._reading.forget()
            self._reading.begin(partial(self._read, dict(self._entries)))

    def save(self, thread: str, tip: str) -> None:
        def work(replayer: Replayer) -> News:
            with closing(Catalogue(self._project.history)) as catalogue:
                transcript, summary = transcript_of(catalogue, thread, tip), catalogue.thread(thread)
            transcript = replayer.with_only_what_it_reads(transcript)
            test = save_test(self._project, transcript, summary.title if summary else "")
            yield partial(self._take, self._entry_for(test))
            yield partial(self.saved.emit, test)

        self._saving.begin(work)

    def run(self, tests: Sequence[SavedTest], *, accepts: bool = False, is_live: bool = False) -> None:
        if len(tests) == len(self.entries):
            self.running.forget()
        self.running.begin(partial(self._run, tests, accepts), is_live=is_live)
        self.waiting, self.total = list(tests), len(tests)
        for test in tests:
            self._entries[test.file] = replace(self._entries[test.file], verdict=None)
        self.changed.emit()

    def open_failure(self, entry: Entry) -> None:
        """As a new thread, which ends at the step that differs."""
        session, test = self._session, entry.test
        catalogue, loaded = session.runner.catalogue, session.runner.loaded
        assert loaded and entry.verdict and entry.verdict.history
        replayed = entry.verdict.history

        def copy() -> str:
            return keep_as_thread(catalogue, replayed, test.read(self._project), f"Test: {test.name}", loaded)

        session.in_history(copy, session.open_thread)

    def close(self) -> None:
        for job in (self.running, self._reading, self._saving):
            job.forget()

    def _read(self, known: dict[Path, Entry], replayer: Replayer) -> News:
        tests = saved_tests(self._project)
        new = [test for test in tests if test.file not in known or known[test.file].stamp != _stamp_of(test)]
        yield partial(self._take, *map(self._entry_for, new), gone=known.keys() - {test.file for test in tests})

    def _entry_for(self, test: SavedTest) -> Entry:
        try:
            stamp, transcript = _stamp_of(test), test.read(self._project)
        except StepgraphError as error:
            return Entry(test, _stamp_of(test), verdict=Verdict(failure=Failure(str(error))))
        return Entry(test, stamp, transcript.graph, Coverage.of([transcript]))

    def _run(self, tests: Sequence[SavedTest], accepts: bool, replayer: Replayer) -> News:
        for test in tests:
            if (entry := self._entry_for(test)).verdict is None:
                verdict = replayer.play(test.read(self._project), is_test=True, to_end=accepts)
                if verdict.result:
                    test.write(self._project, verdict.result)
                    # Run again as any test is, since this replayer may be one that makes calls.
                    yield partial(self.run, [test])
                    return
                entry = replace(entry, verdict=verdict)
            yield partial(self._take, entry)

    def _take(self, *entries: Entry, gone: frozenset[Path] | set[Path] = frozenset()) -> None:
        self._entries = {file: entry for file, entry in self._entries.items() if file not in gone}
        self._entries |= {entry.test.file: entry for entry in entries}
        self.waiting = [
            test for test in self.waiting if not any(test == each.test and each.verdict for each in entries)
        ]
        self.changed.emit()

    def _note_end(self) -> None:
        if not self.running.is_busy:
            self.waiting = []
            self.changed.emit()


def _stamp_of(test: SavedTest) -> object:
    try:
        status = test.file.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size
