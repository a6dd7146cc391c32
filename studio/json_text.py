"""Reads JSON as people type, paste and save it, and says what is wrong with it in their terms."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

_DEEPEST = 100
# By what stands at the place where the parser stopped.
_COMMON_MISTAKES = (
    (r"[\u2018-\u201f«»\uff02]", "it has curly quotes, where JSON takes straight ones"),
    (r"'", "it has single quotes, where JSON takes double ones"),
    (r"[^\S \t\r\n]|[\u200b\ufeff]", "it has a no-break or invisible space. Type the space again"),
    (r"//|/\*|#", "it has a comment, which JSON does not allow"),
    (r"```", "it has Markdown's ``` around it"),
    (r"True\b|False\b|None\b", "it has Python's True, False or None. Write true, false or null"),
    (r",\s*[\]}]", "it has a comma after the last item"),
)


class NotJson(ValueError):
    def __init__(self, cause: str, line: int = 1, column: int = 1) -> None:
        super().__init__(f"Line {line}, column {column}: {cause}.")
        self.cause, self.line, self.column = cause, line, column

    def in_file(self, file: Path) -> str:
        return f"{file}:{self.line}: this is not JSON at column {self.column}: {self.cause}."


def read_json(given: str | bytes, **options: Any) -> Any:
    """Bytes may be in any encoding of Unicode, with or without a mark. `options` are those of `json.loads`."""
    too_deep = NotJson(f"it is nested more than {_DEEPEST} levels deep")
    try:
        value = json.loads(given.removeprefix("\ufeff") if isinstance(given, str) else given, **options)
    except json.JSONDecodeError as error:
        raise NotJson(_cause_of(error), error.lineno, error.colno) from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        column = error.start - error.object.rfind(b"\n", 0, error.start)
        raise NotJson("it is not in UTF-8. Save it in that encoding", line, column) from None
    except RecursionError:
        raise too_deep from None
    if is_deeper_than(_DEEPEST, value):
        raise too_deep
    return value


def is_deeper_than(levels: int, value: Any) -> bool:
    level = [value]
    for _ in range(levels):
        level = [part for each in level for part in parts_of(each) if isinstance(part, dict | list)]
    return bool(level)


def parts_of(value: Any) -> Iterable[Any]:
    if isinstance(value, dict):
        return value.values()
    return value if isinstance(value, list) else ()


def _cause_of(error: json.JSONDecodeError) -> str:
    if not error.doc.strip():
        return "it is empty"
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    # Before Python 3.13, the parser stops only after a comma too many.
    places = (rest, before[-1:] + rest[:1]) if before.endswith(",") else (rest,)
    for pattern, cause in _COMMON_MISTAKES:
        if any(re.match(pattern, place) for place in places):
            return cause
    cause = error.msg.removesuffix(" at").removesuffix(" starting")
    return cause[0].lower() + cause[1:]
