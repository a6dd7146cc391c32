"""A batch's table as data: JSON, JSON Lines or CSV."""

import csv
import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from engine.checkpoint.masks import with_keys_hidden
from studio.errors import StepgraphError, WrongCall
from studio.files import write_atomically
from studio.runner.batches.comparing import first_difference
from studio.runner.batches.records import Batch, BatchRow
from studio.runner.batches.storage import Batches
from studio.values.messages import is_conversation, read_message
from studio.values.plain import plain

Record = dict[str, Any]

_STARTS_OF_FORMULAS = ("=", "+", "-", "@")


def records_of(batches: Batches, batch: Batch, against: Batch | None = None) -> Iterator[Record]:
    others = batches.rows(against) if against else []
    for index, row in enumerate(batches.rows(batch)):
        record = {"row": row.number, "line": row.line, "input": batches.detail(row).input, **_outcome_of(batches, row)}
        if index < len(others):
            record["difference"] = (
                str(difference) if (difference := first_difference(batches, others[index], row)) else None
            )
            record["against"] = _outcome_of(batches, others[index])
        yield record


def check_export(file: Path) -> None:
    if file.suffix.lower() not in (".csv", ".jsonl"):
        raise WrongCall(f"{file.name}: a batch is exported as .csv or .jsonl.")
    if not file.parent.is_dir():
        raise WrongCall(f"{file} cannot be written: there is no folder {file.parent}.")


def export_batch(batches: Batches, batch: Batch, against: Batch | None, file: Path) -> None:
    check_export(file)
    records = map(with_keys_hidden, records_of(batches, batch, against))
    if file.suffix.lower() == ".csv":
        # Without the mark, Excel would take the file for one in the system's code page.
        content = _as_csv(records).encode("utf-8-sig", "replace")
    else:
        lines = (json.dumps(each, ensure_ascii=False) + "\n" for each in records)
        content = "".join(lines).encode(errors="backslashreplace")
    try:
        write_atomically(file, content)
    except OSError as error:
        raise StepgraphError(f"{file} cannot be written: {error.strerror}.") from error


def _outcome_of(batches: Batches, row: BatchRow) -> Record:
    detail = batches.detail(row)
    return {
        "status": row.status,
        "result": plain(detail.result),
        "questions": plain(list(detail.questions)),
        "error": detail.failure and detail.failure.message,
        "seconds": round(row.seconds, 4),
        "input_tokens": row.input_tokens,
        "output_tokens": row.output_tokens,
        "thread": row.thread if row.has_ended else None,
    }


def _as_csv(records: Iterator[Record]) -> str:
    rows = [dict(_cells(record)) for record in records]
    # Rows may differ in their keys, and the columns of an input or a result still belong together.
    groups: dict[str, dict[str, None]] = {}
    for group, name in (column for row in rows for column in row):
        groups.setdefault(group, {})[name] = None
    filled = {column for row in rows for column, cell in row.items() if cell is not None}
    columns = [
        (group, name) for group, names in groups.items() for name in names if len(names) == 1 or (group, name) in filled
    ]
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(group + name for group, name in columns)
    writer.writerows([row.get(column) for column in columns] for row in rows)
    return text.getvalue()


def _cells(record: Record, prefix: str = "") -> Iterator[tuple[tuple[str, str], object]]:
    for field, value in record.items():
        if field == "against":
            yield from _cells(value, "against.")
        elif isinstance(value, dict) and value:
            yield from (((prefix + field, f".{key}"), _cell(each)) for key, each in value.items())
        else:
            yield (prefix + field, ""), _cell(value) if value not in ([], {}) else None


def _cell(value: Any) -> object:
    """A conversation is given by its last message."""
    if value is None or isinstance(value, int | float):
        return value
    if is_conversation(value):
        value = read_message(value[-1]).text
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return f"'{text}" if text.lstrip().startswith(_STARTS_OF_FORMULAS) else text
