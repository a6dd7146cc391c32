"""Colours Python source from the palette."""

from collections import defaultdict
from functools import cache
from typing import TypeAlias

from PySide6.QtGui import QColor, QSyntaxHighlighter, QTextDocument

from studio.ui.theme import colours

_Span: TypeAlias = tuple[int, int, str]
"""A start and a length within a line, and the name of a colour in the palette."""

# The first prefix that fits a Pygments token decides.
_COLOURS = {
    "Token.Comment": "quiet",
    "Token.Literal.String.Doc": "quiet",
    "Token.Literal.String": "green",
    "Token.Literal.Number": "amber",
    "Token.Keyword.Constant": "amber",
    "Token.Keyword": "violet",
    "Token.Operator.Word": "violet",
    "Token.Name.Decorator": "amber",
    "Token.Name.Function": "blue",
    "Token.Name.Class": "blue",
    "Token.Name.Builtin": "blue",
}


class PythonHighlighter(QSyntaxHighlighter):
    def __init__(self, document: QTextDocument) -> None:
        super().__init__(document)
        self._spans: dict[int, list[_Span]] = {}
        self._palette = colours()

    def read(self, source: str) -> None:
        """Call before the document gets this source. It is lexed whole, because a string may span lines."""
        self._spans = _spans_by_line(source) if source else {}

    def recolour(self) -> None:
        if self._palette is not colours():
            self._palette = colours()
            self.rehighlight()

    def highlightBlock(self, text: str) -> None:
        for start, length, colour in self._spans.get(self.currentBlock().blockNumber(), ()):
            self.setFormat(start, length, QColor(getattr(self._palette, colour)))


def _spans_by_line(source: str) -> dict[int, list[_Span]]:
    from pygments.lexers.python import PythonLexer  # Kept off the start-up path.

    spans: defaultdict[int, list[_Span]] = defaultdict(list)
    line = column = 0
    for _, token, text in PythonLexer().get_tokens_unprocessed(source):
        colour = _colour_of(token)
        for index, piece in enumerate(text.split("\n")):
            if index:
                line, column = line + 1, 0
            length = len(piece.encode("utf-16-le")) // 2  # Qt counts an emoji as two.
            if colour and length:
                spans[line].append((column, length, colour))
            column += length
    return spans


@cache
def _colour_of(token: object) -> str | None:
    return next((colour for prefix, colour in _COLOURS.items() if str(token).startswith(prefix)), None)
