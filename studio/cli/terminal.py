"""What a command says to a person. It quotes names, values and errors, and a terminal obeys what it is sent."""

import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime

from studio.printable import one_line, printable


def say(text: str) -> None:
    print(printable(text), flush=True)


def warn(text: str) -> None:
    print(printable(text), file=sys.stderr)


def print_table(headings: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    table = [[heading.upper() for heading in headings], *([one_line(str(cell)) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for row in table:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def print_records(records: Sequence[Mapping[str, object]], as_json: bool, if_none: str) -> None:
    if as_json:
        print(json.dumps(records))
    elif records:
        headings = (name.replace("_", " ") for name in records[0])
        print_table(headings, (map(_cell, record.values()) for record in records))
    else:
        print(if_none)


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds).astimezone().isoformat(timespec="seconds")


def _cell(value: object) -> object:
    if isinstance(value, list):
        return ", ".join(value)
    return "" if value is None else value
