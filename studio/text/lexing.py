"""Says how to colour some lines of Python, at a cost that hardly depends on the rest of the file."""

import re
from collections import defaultdict
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from pygments.lexer import Lexer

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
    "Token.Generic.Inserted": "green",
    "Token.Generic.Deleted": "red",
    "Token.Generic.Subheading": "quiet",
}
_COMMENT_OR_STRING = re.compile(
    "|".join(
        [
            r"#[^\n]*",
            *(rf"{quote * 3}(?:[^\\{quote}]++|\\.|{quote}(?!{quote * 2}))*+(?:{quote * 3})?" for quote in "\"'"),
            *(rf"{quote}(?:[^\\\n{quote}]++|\\.)*+{quote}?" for quote in "\"'"),
        ]
    ),
    re.DOTALL,
)


class Span(NamedTuple):
    start: int
    length: int
    colour: str
    """A name in the palette."""


@cache
def lexer_for(language: str) -> "Lexer":
    """Slow the first time, so ask for it off the window's thread."""
    from pygments.lexers import get_lexer_by_name

    return get_lexer_by_name(language)


def spans_of(source: str, lines: range, lexer: "Lexer") -> dict[int, list[Span]]:
    """Lines are counted from 0."""
    start = _safe_start(source, len(source) - len(source.split("\n", lines.start)[-1]))
    spans: defaultdict[int, list[Span]] = defaultdict(list)
    line, column = source.count("\n", 0, start), 0
    for _, token, text in lexer.get_tokens_unprocessed(source[start:] + "\n"):
        if line >= lines.stop:
            break
        colour = _colour_of(token)
        for index, piece in enumerate(text.split("\n")):
            if index:
                line, column = line + 1, 0
            length = qt_length(piece)
            if colour and length:
                spans[line].append(Span(column, length, colour))
            column += length
    return spans


def qt_length(text: str) -> int:
    """Qt counts an emoji as two."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def _safe_start(source: str, offset: int) -> int:
    """The start of the nearest line, at or before `offset`, that does not begin inside a string."""
    for match in reversed(list(_COMMENT_OR_STRING.finditer(source, 0, offset))):
        if match.end() < offset:
            break
        offset = source.rfind("\n", 0, match.start()) + 1
    return offset


@cache
def _colour_of(token: object) -> str | None:
    return next((colour for prefix, colour in _COLOURS.items() if str(token).startswith(prefix)), None)
