"""Replacements in a document's text, all placed against the original, so none moves another."""

import re
from dataclasses import dataclass
from operator import attrgetter

from studio.source.syntax.document import Document, Located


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
        assert start <= end
        # Two ways may lead to one place, such as two routers to a constant.
        if (splice := _Splice(start, end, text)) not in self._splices or start == end:
            self._splices.append(splice)

    def rewrite(self, syntax: Located, text: str) -> None:
        self.replace(self.document.start(syntax), self.document.end(syntax), text)

    def insert_lines(self, before: int, lines: list[str], *, ahead: bool = False) -> None:
        """Insertions at one place keep the order in which they were made, unless one asks to go `ahead`."""
        offset = self.document.line_start(before)
        splice = _Splice(offset, offset, "".join(line + self.document.newline for line in lines))
        self._splices.insert(0 if ahead else len(self._splices), splice)

    def delete_lines(self, first: int, after: int) -> None:
        self.replace(self.document.line_start(first), self.document.line_start(after))

    def writes_between(self, start: int, end: int) -> bool:
        return any(splice.text and start < splice.start <= end for splice in self._splices)

    def touches(self, start: int, end: int) -> bool:
        return any(splice.start < end and start < splice.end for splice in self._splices)

    def moved(self, line: int) -> int:
        """Where a line will be once the draft is written."""
        document = self.document
        offset = document.line_start(line) + len(document.indent(line))
        earlier = (splice for splice in self._splices if splice.end <= offset)
        return line + sum(_breaks(each.text) - _breaks(document.text[each.start : each.end]) for each in earlier)

    def content(self) -> bytes:
        parts, cursor = [], 0
        for splice in sorted(self._splices, key=attrgetter("start", "end")):
            parts += [self.document.text[cursor : splice.start], splice.text]
            cursor = max(cursor, splice.end)
        return self.document.encode("".join(parts) + self.document.text[cursor:])


def _breaks(text: str) -> int:
    return len(re.findall(r"\r\n?|\n", text))
