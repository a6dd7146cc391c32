"""How one text differs from another."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Self


@dataclass(frozen=True)
class Splice:
    """One stretch of a text, replaced."""

    start: int
    removed: str
    added: str

    @classmethod
    def between(cls, old: str, new: str) -> Self:
        start, tail = _common_ends(old, new)
        return cls(start, old[start : len(old) - tail], new[start : len(new) - tail])

    @property
    def end(self) -> int:
        """Of what is removed."""
        return self.start + len(self.removed)

    def apply(self, text: str) -> str:
        return text[: self.start] + self.added + text[self.end :]

    def inverse(self) -> "Splice":
        return Splice(self.start, self.added, self.removed)


class LineMap:
    """Where the lines of one text went in another. They are counted from 1."""

    def __init__(self, old: str, new: str) -> None:
        before, after = old.split("\n"), new.split("\n")
        self._head, tail = _common_ends(before, after)
        middles = before[self._head : len(before) - tail], after[self._head : len(after) - tail]
        self._stretches = SequenceMatcher(None, *middles).get_opcodes()
        self._growth = len(after) - len(before)

    def __getitem__(self, line: int) -> int:
        """A line that is gone is taken to what stands in its place."""
        index = line - 1 - self._head
        if index < 0:
            return line
        for _, old_start, old_end, new_start, new_end in self._stretches:
            if index < old_end:
                return self._head + 1 + max(new_start, min(new_start + index - old_start, new_end - 1))
        return line + self._growth


def _common_ends(old: Sequence[str], new: Sequence[str]) -> tuple[int, int]:
    """The lengths of the common start and end. Comparing slices is far quicker than a loop in Python."""
    shorter = min(len(old), len(new))
    head = bisect_left(range(1, shorter + 1), True, key=lambda size: old[:size] != new[:size])
    tail = bisect_left(range(1, shorter - head + 1), True, key=lambda size: old[-size:] != new[-size:])
    return head, tail
