"""Where a thread stood when a run began: to tell whether a lost run had taken its input, and to roll one back."""

import json

from engine.checkpoint.history import History
from engine.checkpoint.records import new_checkpoint_id
from engine.database import Statement

_TABLES = ("stepgraph_checkpoints", "stepgraph_progress")
_SERIALS = "SELECT " + ", ".join(f"(SELECT coalesce(max(serial), 0) FROM {each} WHERE thread = ?)" for each in _TABLES)


def mark_of(history: History, thread: str) -> str:
    latest = history.find(thread, "")
    return json.dumps([new_checkpoint_id(latest.checkpoint.id if latest else None), *_serials(history, thread)])


def has_moved(history: History, thread: str, mark: str) -> bool:
    serials: list[int] = json.loads(mark)[1:]
    return _serials(history, thread) != serials


def going_back_to(thread: str, mark: str) -> list[Statement]:
    time, *serials = json.loads(mark)
    steps: list[Statement] = [
        (f"DELETE FROM {table} WHERE thread = ? AND serial > ?", (thread, serial))
        for table, serial in zip(_TABLES, serials, strict=True)
    ]
    records = ("studio_runs", "stepgraph_calls")
    return [*steps, *((f"DELETE FROM {table} WHERE thread = ? AND id > ?", (thread, time)) for table in records)]


def _serials(history: History, thread: str) -> list[int]:
    return list(history.query(_SERIALS, thread, thread)[0])
