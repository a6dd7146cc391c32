"""Takes a file from bytes to the screen and back, so that what nobody typed over stays as it was.

The *text* of a file is its bytes decoded and nothing more: it has the byte-order mark and each line's own end. What
is *shown* has no mark, plain line ends, and stand-ins for the characters at which Qt would break a line. An edit of
what is shown is carried over to the same stretch of the text.
"""

import re
from io import BytesIO
from itertools import chain, islice, repeat
from pathlib import Path
from tokenize import detect_encoding

from studio.errors import StepgraphError
from studio.text.splice import Splice

_MARK = "\ufeff"
_LINE_END = re.compile(r"\r\n?|\n")
# Unicode keeps these stand-ins for a program's own use. They are drawn as boxes, which is a fair warning.
_STAND_INS = {"\u2028": "\ufde8", "\u2029": "\ufde9", "\ufdd0": "\ufde0", "\ufdd1": "\ufde1"}


def decode(content: bytes, path: Path) -> str:
    try:
        encoding = _encoding_of(content)
        text = content.decode(encoding)
        if text.encode(encoding) != content:
            raise UnicodeError(f"{encoding} would not write the same bytes back")
    except (SyntaxError, UnicodeError, LookupError) as error:
        raise StepgraphError(f"{path} cannot be decoded: {error}. Save it as UTF-8.") from error
    return text


def encode(text: str, path: Path) -> bytes:
    """In the encoding that the text itself declares, as Python will read it."""
    try:
        return text.encode(encoding := _encoding_of(text.encode(errors="replace")))
    except UnicodeEncodeError as error:
        line = len(_LINE_END.findall(text, 0, error.start)) + 1
        raise StepgraphError(
            f"{path}:{line}: {encoding} has no {text[error.start]!r}. Remove it, or declare the file as utf-8."
        ) from error
    except (SyntaxError, LookupError) as error:
        raise StepgraphError(f"{path}:1: {error}. Declare the file as utf-8.") from error


def shown(text: str) -> str:
    text = text.removeprefix(_MARK).replace("\r\n", "\n").replace("\r", "\n")
    for character, stand_in in _STAND_INS.items():
        text = text.replace(character, stand_in)
    return text


def without_stand_ins(on_screen: str) -> str:
    for character, stand_in in _STAND_INS.items():
        on_screen = on_screen.replace(stand_in, character)
    return on_screen


def retyped(text: str, on_screen: str) -> str:
    """The text, changed as little as it takes to be shown as `on_screen`."""
    before = shown(text)
    edit = Splice.between(before, on_screen)
    start, end = (_offset_in(text, before, offset) for offset in (edit.start, edit.end))
    # Lines that are rewritten keep their ends in order, and further ones end as their neighbour does.
    neighbour = _LINE_END.search(text, end) or _LINE_END.search(text)
    ends = chain(_LINE_END.findall(text, start, end), repeat(neighbour[0] if neighbour else "\n"))
    return text[:start] + re.sub("\n", lambda _: next(ends), without_stand_ins(edit.added)) + text[end:]


def _offset_in(text: str, on_screen: str, offset: int) -> int:
    line, column = on_screen.count("\n", 0, offset), offset - on_screen.rfind("\n", 0, offset) - 1
    if line == 0:
        return text.startswith(_MARK) + column
    return next(islice(_LINE_END.finditer(text), line - 1, None)).end() + column


def _encoding_of(content: bytes) -> str:
    return detect_encoding(BytesIO(content).readline)[0].removesuffix("-sig")
