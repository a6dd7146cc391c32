"""Reads a file of inputs. All of it is checked against the graph's input schema before any of it runs."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from hashlib import sha256
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from engine.errors import did_you_mean
from studio.errors import WrongCall
from studio.json_text import NotJson
from studio.runner.batches.cells import decimal_marks, takes_number, value_of
from studio.values.chat_input import chat_input_of, message_of
from studio.values.checking import first_fault
from studio.values.fields import parse_json
from studio.values.schema import Schema, resolve
from studio.values.tags import Tree

MOST_BYTES, MOST_ROWS = 50_000_000, 100_000
TABLE_SUFFIXES, LINES_SUFFIXES = (".csv", ".tsv"), (".jsonl", ".ndjson")

_DELIMITERS = ",;\t|"
_NAMES_FOR_A_MESSAGE = ("message", "text", "question", "prompt", "input", "query", "content")
_IGNORED_PREFIX = "#"
_BOOKKEEPING = re.compile(r"id|row|label|reference|expected\w*|(note|remark|comment)s?")
_TOTAL = re.compile(r"(grand )?(total|sum):?", re.IGNORECASE)


class Input(NamedTuple):
    line: int
    value: Tree


class _BadInput(Exception):
    def __init__(self, line: int, cause: object, column: object = "") -> None:
        super().__init__(f"line {line}{f', column {column}' if column else ''}: {cause}")


def read_inputs(file: Path, schema: Schema | None) -> list[Input]:
    suffix = file.suffix.lower()
    if suffix not in TABLE_SUFFIXES + LINES_SUFFIXES:
        raise WrongCall(f"{file.name} is not a .csv, .tsv or .jsonl file. From a spreadsheet, save it as CSV UTF-8.")
    keys = _Keys(schema or {})
    try:
        text = _text_of(file)
        rows = _from_table(text, keys) if suffix in TABLE_SUFFIXES else _from_lines(text, keys)
        inputs = list(islice(rows, MOST_ROWS + 1))
    except _BadInput as error:
        raise WrongCall(f"{file.name}, {error}") from None
    if len(inputs) > MOST_ROWS:
        raise WrongCall(f"{file.name} has over {MOST_ROWS:,} rows. Split it.")
    if not inputs:
        where = "a line under the header" if suffix in TABLE_SUFFIXES else "a line"
        raise WrongCall(f"{file.name} holds no inputs. Give each {where}.")
    return inputs


def digest_of(inputs: Iterable[Input]) -> str:
    """The same for the same values in the same order, however the file spelt them."""
    digest = sha256()
    for each in inputs:
        digest.update(json.dumps([each.value], sort_keys=True).encode())
    return digest.hexdigest()[:16]


class _Keys:
    """What an input may hold. Where the state is one value, and not an object, its only key is None."""

    def __init__(self, schema: Schema) -> None:
        fields = schema.get("properties")
        self.schemas: dict[str | None, Schema] = {
            key: resolve(each, schema) for key, each in (fields or {None: schema}).items()
        }
        self.chat = chat_input_of(schema, (), None)
        if self.chat:
            self.schemas[self.chat.key] = {"format": "messages"}
        self._by_spelling = {_spelling(key): key for key in fields or ()}

    def for_column(self, name: str) -> list[str | None]:
        """One key, or none."""
        if None in self.schemas:
            return [None]
        key = name if name in self.schemas else self._by_spelling.get(_spelling(name))
        if key:
            return [key]
        return [self.chat.key] if self.chat and _spelling(name) in _NAMES_FOR_A_MESSAGE else []

    def leaves_out(self, name: str) -> bool:
        """Whether this is the person's own column. Any other that feeds nothing is more likely to be a slip."""
        is_usual = _BOOKKEEPING.fullmatch(_spelling(name)) and _spelling(name) not in self._by_spelling
        return name.startswith(_IGNORED_PREFIX) or bool(is_usual)

    def unknown(self, name: str) -> str:
        return f"The graph takes no input named {name[:60]!r}. {did_you_mean(name, self.schemas)}"

    def check(self, key: str | None, value: Tree) -> None:
        if self.chat and key == self.chat.key and not isinstance(value, str | list | dict):
            raise ValueError("This must be a message's text, or a list of messages.")
        if fault := first_fault(value, self.schemas[key]):
            raise ValueError(str(fault))


def _spelling(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def _text_of(file: Path) -> str:
    try:
        with file.open("rb") as opened:
            content = opened.read(MOST_BYTES + 1)
    except OSError as error:
        raise WrongCall(f"{file} cannot be read: {error.strerror}.") from None
    if len(content) > MOST_BYTES:
        raise WrongCall(f"{file.name} is over {MOST_BYTES // 10**6} MB. Split it.")
    try:
        return io.TextIOWrapper(io.BytesIO(content), json.detect_encoding(content)).read()
    except UnicodeDecodeError as error:
        lines = (error.object[: error.start] + b".").splitlines()
        cause = "This is not UTF-8 text. Save the file as UTF-8, which Excel calls CSV UTF-8."
        raise _BadInput(len(lines), cause, len(lines[-1])) from None


def _from_lines(text: str, keys: _Keys) -> Iterator[Input]:
    for line, written in enumerate(text.split("\n"), 1):
        if not written.strip():
            continue
        try:
            value = parse_json(written)
        except NotJson as error:
            raise _BadInput(line, f"This is not one whole JSON value: {error.cause}.", error.column) from None
        except ValueError as error:
            raise _BadInput(line, error) from None
        if isinstance(value, str) and keys.chat:
            value = keys.chat.holding([message_of(value, ())], {})
        parts = {None: value} if None in keys.schemas else value
        if not isinstance(parts, dict):
            raise _BadInput(line, f"This must be a JSON object. Its keys can be {', '.join(map(str, keys.schemas))}.")
        parts = {key: part for key, part in parts.items() if not (key and keys.leaves_out(key))}
        for key, part in parts.items():
            if key not in keys.schemas:
                raise _BadInput(
                    line, f"{keys.unknown(str(key))} To leave it out, start its name with {_IGNORED_PREFIX}."
                )
            # pandas writes whole numbers so, in a column that has gaps.
            if keys.schemas[key].get("type") == "integer" and isinstance(part, float) and part.is_integer():
                parts[key] = int(part)
            try:
                keys.check(key, parts[key])
            except ValueError as error:
                raise _BadInput(line, f"{key}: {error}" if key else error) from None
        yield Input(line, parts.get(None, parts))


def _from_table(text: str, keys: _Keys) -> Iterator[Input]:
    # Excel's own way to name the delimiter.
    if named := re.match(r'"?sep=(.)"?\n', text):
        text = text[named.end() - 1 :]
    delimiter = named[1] if named else _delimiter_of(text, keys)
    records = _records(text, delimiter)
    header_line, header = next(records, (1, []))
    columns, rows = _columns(header_line, header, keys), list(islice(records, MOST_ROWS + 1))
    numeric = [at for at, key in columns.items() if takes_number(keys.schemas[key])]
    marks = decimal_marks((cells[at] for _, cells in rows for at in numeric if at < len(cells)), delimiter)
    if numeric and len(rows) > 2 and _TOTAL.fullmatch(rows[-1][1][0].strip()):
        raise _BadInput(rows[-1][0], "This looks like a row of totals. Remove it or, if it is an input, move it up.", 1)
    for line, cells in rows:
        _check_width(line, cells, header, max(columns) + 1)
        values = {}
        for at, key in columns.items():
            schema = keys.schemas[key]
            if cells[at] if schema.get("type") == "string" else cells[at].strip():
                try:
                    values[key] = value_of(cells[at], schema, marks)
                    keys.check(key, values[key])
                except ValueError as error:
                    raise _BadInput(line, error, f"{at + 1} ({header[at].strip()})") from None
        yield Input(line, values.get(None, values))


def _delimiter_of(text: str, keys: _Keys) -> str:
    """The header decides. With one column there is none, so commas in its text need no quotes."""
    header = text.lstrip().partition("\n")[0]

    def names_known(delimiter: str) -> int:
        return sum(len(keys.for_column(name.strip('" '))) for name in header.split(delimiter))

    return max((each for each in _DELIMITERS if each in header), key=names_known, default="\x1f")


def _records(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Those that are not blank, each with the line on which it starts."""
    csv.field_size_limit(MOST_BYTES)
    # Typed by hand, a file may have a space after each delimiter. Its header shows that.
    is_spaced = f"{delimiter} " in text.lstrip().partition("\n")[0]
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, strict=True, skipinitialspace=is_spaced)
    line = 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise _BadInput(line, 'A quoted cell does not end at its closing quote. Inside one, write " as "".') from None


def _columns(line: int, header: Iterable[str], keys: _Keys) -> dict[int, str | None]:
    """The key that each column feeds, by its index."""
    columns: dict[int, str | None] = {}
    for at, name in enumerate(each.strip() for each in header):
        if not name or keys.leaves_out(name):
            continue
        if not (found := keys.for_column(name)):
            way_out = f"The first line must name the columns. To leave one out, start its name with {_IGNORED_PREFIX}."
            raise _BadInput(line, f"{keys.unknown(name)} {way_out}", at + 1)
        for earlier in (earlier for earlier, key in columns.items() if key in found):
            cause = (
                f"Column {earlier + 1} feeds {found[0] or 'the input'} too. Start one's name with {_IGNORED_PREFIX}."
            )
            raise _BadInput(line, cause, f"{at + 1} ({name})")
        columns[at] = found[0]
    if not columns:
        raise _BadInput(line, "No column names an input of the graph. The first line must name the columns.")
    return columns


def _check_width(line: int, cells: list[str], header: list[str], needed: int) -> None:
    if len(cells) < needed:
        cause = f"The row ends after {len(cells)} of {len(header)} cells. A cell with a line break needs quotes."
        raise _BadInput(line, cause, len(cells) + 1)
    for at, cell in enumerate(cells):
        if cell.strip() and not (at < len(header) and header[at].strip()):
            raise _BadInput(line, "This column has no name. Name it, or quote the cell that holds a delimiter.", at + 1)
