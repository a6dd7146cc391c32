"""A batch, its rows, and what they add up to."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from engine.worker.protocol.settings import RunSettings

RowStatus = Literal["not run", "running", "done", "waiting", "failed", "stopped"]


@dataclass(frozen=True)
class Batch:
    number: int
    id: str
    """Sorts with checkpoints, and so says when it began."""
    graph: str
    file: str
    size: int
    inputs: str
    """A digest. Two batches that agree on it can be compared."""
    code_version: str
    settings: RunSettings
    """Without their secrets."""
    output_keys: tuple[str, ...]

    @property
    def title(self) -> str:
        return f"Batch {self.number}"

    @property
    def conditions(self) -> str:
        return f"{self.settings.title} · code {self.code_version[:7]}"


class BatchRow(NamedTuple):
    """As much of a row as a table shows. Its input and its result are read when they are needed."""

    batch: str
    number: int
    line: int
    thread: str
    given: str
    """The input, in a line."""
    status: RowStatus = "not run"
    outcome: str = ""
    """The result, the question or the error, in a line."""
    seconds: float = 0
    input_tokens: int = 0
    output_tokens: int = 0
    run: str = ""
    """The id of its first run, which says when it began."""

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    @property
    def has_ended(self) -> bool:
        return self.status not in ("not run", "running")


class Tally:
    """Kept up row by row, so that showing progress does not cost a pass over the batch."""

    def __init__(self, rows: Iterable[BatchRow] = ()) -> None:
        self.statuses: Counter[RowStatus] = Counter()
        self.ended = self.input_tokens = self.output_tokens = 0
        self.seconds = 0.0
        for row in rows:
            self.add(row)

    def add(self, row: BatchRow, times: int = 1) -> None:
        self.statuses[row.status] += times
        self.ended += row.has_ended * times
        self.seconds += row.seconds * times
        self.input_tokens += row.input_tokens * times
        self.output_tokens += row.output_tokens * times

    @property
    def unfinished(self) -> int:
        return self.statuses["stopped"] + self.statuses["not run"]

    def __str__(self) -> str:
        order: tuple[RowStatus, ...] = ("done", "waiting", "failed", "stopped", "running", "not run")
        parts = [f"{self.statuses[status]:,} {status}" for status in order if self.statuses[status]]
        if self.ended:
            mean = self.seconds / self.ended
            parts.append(f"{mean:.1f} s a row" if mean >= 1 else f"{mean * 1000:.0f} ms a row")
        if tokens := self.input_tokens + self.output_tokens:
            parts.append(f"{tokens:,} tokens")
        return " · ".join(parts)
