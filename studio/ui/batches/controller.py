"""The batch on show, the one that it is compared with, and the one that is running.

Whatever grows with a batch is done on other threads, each with its own connection to history.
"""

import gc
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QObject, Signal

from studio.runner.batches.comparing import RowDifference, can_be_compared, first_difference
from studio.runner.batches.exporting import export_batch
from studio.runner.batches.records import Batch, BatchRow, Tally
from studio.runner.batches.running import BatchRun, Order, Progress
from studio.runner.batches.storage import Batches
from studio.runner.history.catalogue import Catalogue
from studio.ui.background import Background
from studio.ui.session import Session

Result = TypeVar("Result")

_PAIRS_AT_A_TIME = 500


class BatchResults:
    def __init__(self, batch: Batch, rows: list[BatchRow]) -> None:
        self.batch = batch
        self.rows = rows
        self.tally = Tally(rows)

    def take(self, rows: Iterable[BatchRow]) -> None:
        for row in rows:
            self.tally.add(self.rows[row.number - 1], -1)
            self.tally.add(row)
            self.rows[row.number - 1] = row


class BatchController(QObject):
    replaced = Signal()
    """Other batches are on show."""
    changed = Signal()
    refused = Signal(str)
    said = Signal(str)

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session = session
        self.shown: BatchResults | None = None
        self.other: BatchResults | None = None
        self.running: BatchResults | None = None
        self.run: BatchRun | None = None
        """It has no results until its graph has loaded and its file has been read."""
        self.differences: dict[int, RowDifference | None] = {}
        """By the number of each row that has been compared: its first, if it has any."""
        self._reading, self._running = Background(self), Background(self)
        session.run_halted.connect(self._look_for_answers)

    @property
    def is_unfinished(self) -> bool:
        return bool(self.shown and self.shown.tally.unfinished and not self.run)

    def start(self, order: Order) -> None:
        self.run = run = BatchRun(self._session.project, order)

        def report(progress: Progress) -> None:
            # Reading a row's thread leaves cycles behind. Left to pile up, they would be collected in one long pause.
            gc.collect(0)
            self._running.post(partial(self._take, progress, order.against))

        def carry_out() -> None:
            try:
                run.carry_out(report)
            finally:
                self._running.post(self._end)

        self._running.run(carry_out, lambda _: None, self.refused.emit)
        self.changed.emit()

    def show(self, batch: Batch, other: Batch | None = None) -> None:
        def read(batches: Batches) -> list[BatchResults]:
            return [BatchResults(each, batches.rows(each)) for each in (batch, other) if each]

        self.ask(read, lambda found: self._put(*map(self._freshest, found)))

    def stop(self) -> None:
        if self.run:
            self.run.stop()

    def stop_comparing(self) -> None:
        self._put(self.shown)

    def export(self, file: Path) -> None:
        assert self.shown
        batch, other = self.shown.batch, self.other.batch if self.other else None
        self.ask(lambda it: export_batch(it, batch, other, file), lambda _: self.said.emit(f"Exported {file.name}"))

    def delete(self) -> None:
        assert self.shown
        batch = self.shown.batch
        self._put(self.other)
        self.ask(lambda batches: batches.delete(batch), lambda _: self.said.emit(f"Deleted batch {batch.number}"))

    def ask(self, question: Callable[[Batches], Result], then: Callable[[Result], object]) -> None:
        def answer() -> Result:
            with closing(Catalogue(self._session.project.history)) as catalogue:
                return question(Batches(catalogue))

        self._reading.run(answer, then, self.refused.emit)

    def close(self) -> None:
        self.stop()
        self._running.close()
        self._reading.close()

    def _put(self, shown: BatchResults | None, other: BatchResults | None = None) -> None:
        self.shown, self.other, self.differences = shown, other, {}
        self.replaced.emit()
        if shown and other:
            self._compare(range(shown.batch.size))

    def _freshest(self, results: BatchResults) -> BatchResults:
        return self.running if self.running and self.running.batch.id == results.batch.id else results

    def _take(self, progress: Progress, against: Batch | None) -> None:
        if self.running is None:
            self.running = BatchResults(progress.batch, progress.rows)
            self._put(self.running)
            if against:
                self.show(progress.batch, against)
        else:
            self._update(self.running, progress.rows)

    def _update(self, results: BatchResults, rows: Sequence[BatchRow]) -> None:
        results.take(rows)
        if results in (self.shown, self.other):
            self._compare([row.number - 1 for row in rows])
        self.changed.emit()

    def _end(self) -> None:
        self.run = self.running = None
        self.changed.emit()

    def _compare(self, indexes: Sequence[int]) -> None:
        """A part at a time, so that the first differences show at once and nothing else waits for the last."""
        shown, other, found = self.shown, self.other, self.differences
        if not (shown and other and indexes):
            return
        pairs = [(other.rows[at], shown.rows[at]) for at in indexes[:_PAIRS_AT_A_TIME]]

        def compare(batches: Batches) -> dict[int, RowDifference | None]:
            return {new.number: first_difference(batches, old, new) for old, new in pairs if can_be_compared(old, new)}

        def take(news: dict[int, RowDifference | None]) -> None:
            if found is self.differences:
                found.update(news)
                self._compare(indexes[_PAIRS_AT_A_TIME:])
                self.changed.emit()

        self.ask(compare, take)

    def _look_for_answers(self) -> None:
        for results in filter(None, (self.shown, self.other)):
            if results.tally.statuses["waiting"] or results.tally.statuses["stopped"]:
                self.ask(partial(Batches.catch_up, batch=results.batch), partial(self._update, results))
