"""Sets two batches of the same inputs side by side."""

from collections.abc import Iterator
from typing import NamedTuple

from studio.errors import WrongCall
from studio.runner.batches.keeping import Batches
from studio.runner.batches.records import Batch, BatchRow
from studio.runner.comparison import Difference, differences, excerpts
from studio.values.tags import Tree


class Parting(NamedTuple):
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


def _differences(batches: Batches, before: BatchRow, after: BatchRow) -> Iterator[Difference]:
    """Time and tokens are not differences, and nor is the line at which the same error was raised."""
    if can_be_compared(before, after):
        if before.status != after.status:
            yield Difference(("status",), before.status, after.status)
        (left_result, left_rest), (right_result, right_rest) = (_compared(batches, row) for row in (before, after))
        yield from differences(left_rest, right_rest)
        yield from differences(left_result, right_result)


def first_difference(batches: Batches, before: BatchRow, after: BatchRow) -> Parting | None:
    difference = next(_differences(batches, before, after), None)
    return Parting(difference.place or "result", *excerpts(difference, 60)) if difference else None


def _compared(batches: Batches, row: BatchRow) -> tuple[Tree, Tree]:
    detail = batches.detail(row)
    return detail.result, {"error": detail.failure and detail.failure.message, "questions": list(detail.questions)}
