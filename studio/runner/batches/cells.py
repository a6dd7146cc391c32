"""Turns the text of a spreadsheet's cell into the value that an input's key takes."""

import math
import re
from collections.abc import Iterable
from contextlib import suppress

from studio.values.chat_input import message_of
from studio.values.fields import parse_json
from studio.values.preview import preview
from studio.values.schema import Schema
from studio.values.tags import Tree

# A spreadsheet spells these in its own language.
_TRUTHS = {
    **dict.fromkeys(("true", "yes", "y", "1", "wahr", "vrai", "verdadero", "vero", "waar"), True),
    **dict.fromkeys(("false", "no", "n", "0", "falsch", "faux", "falso", "onwaar"), False),
}
_SPELLINGS = {
    mark: re.compile(rf"[-+]?(?:\d*|[1-9]\d{{0,2}}(?:[{groupers}]\d{{3}})+)(?:[{mark}]\d*)?(?:[eE][-+]?\d{{1,3}})?")
    for mark, groupers in ((".", ", '’\u00a0\u202f"), (",", ". '’\u00a0\u202f"))
}


def takes_messages(schema: Schema) -> bool:
    return schema.get("format") == "messages"


def takes_number(schema: Schema) -> bool:
    return schema.get("type") in ("integer", "number")


def decimal_marks(numbers: Iterable[str], delimiter: str) -> str:
    """Those that a file's numbers may be using. One such as 0,5 settles it for one such as 1,234."""
    shown = {marks[0] for text in numbers if len(marks := list(_readings(text, ".,"))) == 1}
    if len(shown) == 1:
        return shown.pop()
    # A spreadsheet that writes decimal commas never separates its cells with commas.
    return "." if delimiter == "," and not shown else ".,"


def value_of(text: str, schema: Schema, marks: str) -> Tree:
    """Raises ValueError with the cause, worded for people."""
    word = text.strip()
    if takes_messages(schema):
        return parse_json(word) if re.match(r'\[\s*\{\s*"', word) else [message_of(text, ())]
    if "enum" in schema:
        spelt_alike = (each for each in schema["enum"] if str(each).casefold() == word.casefold())
        return word if word in schema["enum"] else next(spelt_alike, word)
    match schema.get("type"):
        case "string":
            return text
        case "integer":
            return _whole_number(word, marks)
        case "number":
            return _finite(word, marks)
        case "boolean" if word.casefold() in _TRUTHS:
            return _TRUTHS[word.casefold()]
        case "boolean":
            raise ValueError(f"{preview(word, 40)} is neither true nor false.")
        case "array" | "object" as kind:
            try:
                return parse_json(word)
            except ValueError as error:
                example = '["a", "b"]' if kind == "array" else '{"a": 1}'
                raise ValueError(f"This must be JSON, such as {example}. In the cell: {error}") from None
    with suppress(ValueError):
        return parse_json(word)
    return text


def _readings(text: str, marks: str) -> dict[str, str]:
    """The number in Python's spelling, for each decimal mark with which it makes sense."""
    text = text.strip().replace("\N{MINUS SIGN}", "-")
    return {
        mark: re.sub(rf"[^\deE+\-{mark}]", "", text).replace(mark, ".")
        for mark in marks
        if _SPELLINGS[mark].fullmatch(text) and re.match(r"[^eE]*\d", text)
    }


def _number(text: str, marks: str) -> str:
    either = set(_readings(text, ".,").values())
    readings = sorted(either if len(either) < 2 else set(_readings(text, marks).values()))
    if not readings:
        raise ValueError(f"{preview(text, 40)} is not a number. Write one such as 1234.5, with no unit.")
    if len(readings) > 1:
        decimal, whole = readings
        raise ValueError(f'"{text}" could be {whole} or {decimal}. Write {whole} or {decimal}0.')
    return readings[0]


def _whole_number(text: str, marks: str) -> int:
    number = _number(text, marks)
    if "e" in number.lower():
        raise ValueError(f"{text} may have lost digits in a spreadsheet. Write the whole number in full.")
    whole, _, fraction = number.partition(".")
    if fraction.strip("0"):
        raise ValueError(f"{preview(text, 40)} is not a whole number.")
    return int(whole) if whole.strip("+-") else 0


def _finite(text: str, marks: str) -> float:
    if not math.isfinite(number := float(_number(text, marks))):
        raise ValueError(f"{preview(text, 40)} is too large.")
    return number
