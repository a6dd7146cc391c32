"""Says how to colour some lines of Python, without lexing the rest of the file."""

import re
from functools import cache, lru_cache
from itertools import count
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
    """Lines are counted from 0. Each is lexed alone, or with those that share a string with it, and remembered."""
    texts, inside = source.split("\n"), _lines_begun_in_strings(source)
    spans: dict[int, list[Span]] = {}
    start = next(line for line in range(lines.start, -1, -1) if line not in inside)
    while start < lines.stop:
        stop = next(line for line in count(start + 1) if line not in inside)
        spans.update(enumerate(_lex("\n".join(texts[start:stop]), lexer), start))
        start = stop
    return spans


def spans_of_snippet(code: str, language: str) -> list[list[Span]]:
    """For each line of some code in any language. One that Pygments does not know is left plain."""
    return _lex(code, lexer_for(language)) if language in _languages() else []


def qt_length(text: str) -> int:
    """Qt counts an emoji as two."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


@cache
def _languages() -> frozenset[str]:
    """Asked for any other, Pygments would search every installed package for a plug-in."""
    from pygments.lexers import get_all_lexers

    return frozenset(alias for _, aliases, *_ in get_all_lexers(plugins=False) for alias in aliases)


def _lines_begun_in_strings(source: str) -> set[int]:
    inside: set[int] = set()
    line = offset = 0
    for match in _COMMENT_OR_STRING.finditer(source):
        if breaks := match[0].count("\n"):
            line, offset = line + source.count("\n", offset, match.start()), match.start()
            inside.update(range(line + 1, line + 1 + breaks))
    return inside


@lru_cache(maxsize=500)
def _lex(passage: str, lexer: "Lexer") -> list[list[Span]]:
    lines: list[list[Span]] = [[]]
    column = 0
    for _, token, text in lexer.get_tokens_unprocessed(passage + "\n"):
        for index, piece in enumerate(text.split("\n")):
            if index:
                lines.append([])
                column = 0
            length = qt_length(piece)
            if length and (colour := _colour_of(token)):
                lines[-1].append(Span(column, length, colour))
            column += length
    return lines[:-1]


@cache
def _colour_of(token: object) -> str | None:
    return next((colour for prefix, colour in _COLOURS.items() if str(token).startswith(prefix)), None)
