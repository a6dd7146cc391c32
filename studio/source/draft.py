"""Replacements in a document's text, all placed against the original, so none moves another."""

from dataclasses import dataclass
from operator import attrgetter

from studio.source.document import Document


@dataclass(frozen=True)
class _Splice:
    start: int
    end: int
    text: str


class Draft:
    def __init__(self, document: Document) -> None:
        self.document = document
        self._splices: list[_Splice] = []

    def replace(self, start: int, end: int, text: str = "") -> None:
        self._splices.append(_Splice(start, end, text))

    def insert_lines(self, before: int, lines: list[str], *, ahead: bool = False) -> None:
        """Insertions at one place keep the order in which they were made, unless one asks to go `ahead`."""
        offset = self.document.line_start(before)
        splice = _Splice(offset, offset, "".join(line + self.document.newline for line in lines))
        self._splices.insert(0 if ahead else len(self._splices), splice)

    def delete_line(self, line: int) -> None:
        self.replace(self.document.line_start(line), self.document.line_start(line + 1))

    def writes_between(self, start: int, end: int) -> bool:
        return any(splice.text and start < splice.start <= end for splice in self._splices)

    def content(self) -> bytes:
        parts, cursor = [], 0
        for splice in sorted(self._splices, key=attrgetter("start", "end")):
            parts += [self.document.text[cursor : splice.start], splice.text]
            cursor = max(cursor, splice.end)
        return self.document.encode("".join(parts) + self.document.text[cursor:])
