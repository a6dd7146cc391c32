"""Reads Markdown into flat rows of styled text. HTML stays text, and only web and mail addresses become links."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import accumulate, groupby
from threading import Thread
from typing import TYPE_CHECKING, Literal, NamedTuple

from studio.text.lexing import spans_of_snippet

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_SAFE_LINK = re.compile(r"https?://|mailto:", re.IGNORECASE)
_BARE_LINK = re.compile(r"""(https?://[^\s<>"]*[^\s<>"'.,;:!?)\]])""")
_LONGEST_COLOURED, _LONGEST_RECOLOURED = 6_000, 1_000
_STYLES = {"strong": "bold", "em": "italic", "s": "struck"}


class Words(NamedTuple):
    text: str
    styles: tuple[str, ...] = ()
    """Any of bold, italic, struck, code, small and large, or a colour's name. With "image", the text is its address."""
    link: str = ""


class Row(NamedTuple):
    kind: Literal["text", "item", "code top", "code", "rule", "table"]
    words: tuple[Words, ...] = ()
    indent: int = 0
    marker: str = ""
    """An item's bullet or number."""
    is_quoted: bool = False
    cells: tuple[tuple["Row", ...], ...] = ()
    align: str = ""


# A streaming reply is read again at each frame. These hold its start, which can no longer change, and that part's rows.
_settled: deque[tuple[str, tuple[Row, ...]]] = deque(maxlen=16)


@cache
def warm_up() -> None:
    """Loads the parser and the commonest lexer on another thread, so that the first token need not wait for them."""
    Thread(target=rows_of, args=("```python\npass\n```",), daemon=True).start()


def is_safe_link(url: str) -> bool:
    return bool(_SAFE_LINK.match(url))


@lru_cache(maxsize=200)
def rows_of(text: str) -> tuple[Row, ...]:
    return tuple(_rows(_parser().parse(text)))


def rows_so_far(text: str) -> tuple[Row, ...]:
    """The rows of a text that is still growing, at a cost that depends only on its last blocks."""
    known = [each for each in _settled if text.startswith(each[0])]
    start, rows = max(known, key=lambda each: len(each[0]), default=("", ()))
    rest = text[len(start) :]
    tokens = _parser().parse(rest)
    blocks = [(index, token.map[0]) for index, token in enumerate(tokens) if token.level == 0 and token.map]
    # Only from the second last, since the last may yet turn out to belong to it, as a list's next item does.
    if len(blocks) > 2 and "\r" not in rest:
        index, line = blocks[-2]
        if start:
            _settled.remove((start, rows))
        rows, tokens = (*rows, *_rows(tokens[:index])), tokens[index:]
        _settled.append((start + "".join(f"{each}\n" for each in rest.split("\n")[:line]), rows))
    return (*rows, *_rows(tokens, is_growing=True))


def linked(text: str, styles: tuple[str, ...] = ()) -> tuple[Words, ...]:
    """Plain text, in which web addresses can be clicked."""
    pieces = enumerate(_BARE_LINK.split(text))
    return tuple(Words(piece, styles, piece if index % 2 else "") for index, piece in pieces if piece)


def code_around(rows: Sequence[Row], top: int) -> str:
    """The text of the code block whose top is that row."""
    _, lines = next(groupby(rows[top + 1 :], lambda row: row.kind))
    return "\n".join("".join(words.text for words in line.words) for line in lines)


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("js-default")


def _rows(tokens: Sequence["Token"], *, is_growing: bool = False) -> Iterator[Row]:
    lists: list[int | None] = []
    quotes, marker, align = 0, "", ""
    styles: tuple[str, ...] = ()
    table: list[list[Row]] = []
    for token in tokens:
        indent = len(lists) + quotes
        match token.type:
            case "bullet_list_open":
                lists.append(None)
            case "ordered_list_open":
                lists.append(int(token.attrs.get("start", 1)) - 1)
            case "bullet_list_close" | "ordered_list_close":
                lists.pop()
            case "list_item_open":
                lists[-1] = None if lists[-1] is None else lists[-1] + 1
                marker = "•" if lists[-1] is None else f"{lists[-1]}."
            case "list_item_close" if marker:
                yield Row("item", (), indent, marker, bool(quotes))
                marker = ""
            case "blockquote_open" | "blockquote_close":
                quotes += token.nesting
            case "heading_open":
                styles = ("bold", "large") if token.tag in ("h1", "h2") else ("bold",)
            case "tr_open":
                table.append([])
            case "th_open" | "td_open":
                styles = ("bold",) if token.tag == "th" else ()
                align = str(token.attrs.get("style", "")).partition(":")[2]
            case "inline" if table:
                table[-1].append(Row("text", tuple(_words(token, styles)), align=align))
            case "inline":
                words = tuple(_words(token, (*styles, "quiet") if quotes else styles))
                yield Row("item" if marker else "text", words, indent, marker, bool(quotes))
                marker, styles = "", ()
            case "table_close":
                yield Row("table", indent=indent, cells=tuple(map(tuple, table)))
                table, styles = [], ()
            case "fence" | "code_block":
                language = token.info.strip().partition(" ")[0][:30]
                yield Row("code top", (Words(language or "code", ("small", "quiet")),), indent, marker)
                code, marker = token.content.removesuffix("\n"), ""
                # Line by line, those that have been coloured already cost nothing, but a string over several is missed.
                by_line = len(code) > (_LONGEST_RECOLOURED if is_growing and token is tokens[-1] else _LONGEST_COLOURED)
                for passage in code.split("\n") if by_line else [code]:
                    yield from _code(passage, language.lower(), indent)
            case "hr":
                yield Row("rule", indent=indent)


def _words(inline: "Token", base: tuple[str, ...]) -> Iterator[Words]:
    styles, link = base, ""
    for token in inline.children or ():
        match token.type:
            case "text":
                yield from [Words(token.content, styles, link)] if link else linked(token.content, styles)
            case "code_inline":
                yield Words(token.content, (*styles, "code"), link)
            case "softbreak" | "hardbreak":
                yield Words("\n", styles)
            case "link_open":
                link = url if is_safe_link(url := str(token.attrs["href"])) else ""
            case "link_close":
                link = ""
            case "image" if (url := str(token.attrs["src"])).startswith("data:image/"):
                yield Words(url.partition(",")[2], ("image",))
            case "image":
                yield Words(f"Image: {token.content or url}", styles, url if is_safe_link(url) else "")
            case _ if token.tag in _STYLES:
                styles = (*styles, _STYLES[token.tag]) if token.nesting > 0 else styles[:-1]


@lru_cache(maxsize=2_000)
def _code(passage: str, language: str, indent: int) -> tuple[Row, ...]:
    spans = spans_of_snippet(passage, language) if language and len(passage) <= _LONGEST_COLOURED else []
    rows = []
    for number, line in enumerate(passage.split("\n")):
        # Spans count as Qt does, in UTF-16.
        units, own = line.encode("utf-16-le", "surrogatepass"), spans[number] if number < len(spans) else []
        edges = [0, *(2 * edge for span in own for edge in accumulate((span.start, span.length))), len(units)]
        colours = ["text", *(colour for span in own for colour in (span.colour, "text"))]
        words = (
            Words(units[start:stop].decode("utf-16-le", "surrogatepass"), ("code", colour))
            for start, stop, colour in zip(edges, edges[1:], colours, strict=False)
            if stop > start
        )
        rows.append(Row("code", tuple(words), indent))
    return tuple(rows)
