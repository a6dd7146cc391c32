"""Sets two batches of the same inputs side by side."""

import time
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from engine.checkpoint.masks import with_keys_hidden
from engine.checkpoint.records import created_at
from studio.errors import WrongCall
from studio.runner.batches.outcomes import Detail
from studio.runner.batches.records import Batch, BatchRow
from studio.runner.batches.storage import Batches
from studio.runner.why.comparison import Difference, excerpts

if TYPE_CHECKING:
    from engine.worker.transcripts.likeness import Likeness

_DIGITS_IN_A_UUID = 32


class RowDifference(NamedTuple):
    """Where two rows first differ, and a few words of each."""

    place: str
    before: str
    after: str

    def __str__(self) -> str:
        return f"{self.place}: {self.before} → {self.after}"


def check_comparable(before: Batch, after: Batch) -> None:
    if before.inputs != after.inputs:
        raise WrongCall(f"Batches {before.number} and {after.number} ran different inputs, so their rows do not pair.")


def can_be_compared(before: BatchRow, after: BatchRow) -> bool:
    """A row that was stopped, or never run, has come to nothing."""
    return all(row.status in ("done", "waiting", "failed") for row in (before, after))


def first_difference(batches: Batches, before: BatchRow, after: BatchRow) -> RowDifference | None:
    """Time and tokens are no differences, and nor are generated ids and times, or the line of an error."""
    if not can_be_compared(before, after):
        return None
    if before.status != after.status:
        return RowDifference("status", before.status, after.status)
    old, new = batches.detail(before), batches.detail(after)
    likeness = _likeness(before, old, after, new)
    if old.failure and new.failure:
        changes = likeness.changes("error", old.failure.message, new.failure.message)
    else:
        questions, results = with_keys_hidden([[list(old.questions), list(new.questions)], [old.result, new.result]])
        changes = chain(likeness.changes("questions", *questions), likeness.changes("", *results))
    for place, was, now in changes:
        # Each side is JSON text by now, so the quotes that an excerpt puts around it are too many.
        left, right = (each[1:-1] or "absent" for each in excerpts(Difference((), was, now), 60))
        return RowDifference(place or "result", left, right)
    return None


def _likeness(before: BatchRow, old: Detail, after: BatchRow, new: Detail) -> "Likeness":
    # These bring in the engine's own types, which the window does not need in order to start.
    from engine.worker.transcripts.clocks import Clocks
    from engine.worker.transcripts.likeness import Likeness

    def was_made(id: str) -> bool:
        return len(id) >= _DIGITS_IN_A_UUID if new.made_ids is None else id in new.made_ids

    began, loaded = created_at(before.run), created_at(after.batch)
    clocks = Clocks([(began, old.ended)], time.localtime(began).tm_gmtoff, loaded, (created_at(after.run), new.ended))
    return Likeness(clocks, was_made)
