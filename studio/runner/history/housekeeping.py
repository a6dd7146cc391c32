"""Operations on a whole thread: naming it or its branches, and copying, reading, inserting and deleting its rows."""

from collections.abc import Iterator
from contextlib import closing
from typing import Any

from engine.checkpoint.claims import Claims
from engine.checkpoint.history import History
from engine.database import Statement

# Each table that holds rows of a thread, and the column that says which.
_TABLES = {
    "studio_threads": "id",
    "studio_runs": "thread",
    "studio_branches": "thread",
    "studio_thread_metadata": "thread",
    "stepgraph_checkpoints": "thread",
    "stepgraph_progress": "thread",
    "stepgraph_store_writes": "thread",
    "stepgraph_store_jumps": "thread",
    "stepgraph_store_apart": "thread",
    "stepgraph_calls": "thread",
    "stepgraph_call_parts": "thread",
}
# A copy of these would be run a second time.
_UNCOPIED_TABLES = {"studio_served_runs": "thread", "studio_run_events": "thread"}

Rows = dict[str, list[dict[str, Any]]]
"""By table, each row's values by column."""


def rename_thread(history: History, thread: str, title: str) -> None:
    history.write([_titling(thread, title)])


def name_branch(history: History, thread: str, first_step: str, name: str) -> None:
    """An empty name gives the branch its usual one again."""
    renaming = "ON CONFLICT (thread, first_step) DO UPDATE SET name = excluded.name"
    history.write([(f"INSERT INTO studio_branches VALUES (?, ?, ?) {renaming}", (thread, first_step, name))])


def branch_names(history: History, thread: str) -> dict[str, str]:
    """By the id of each branch's first step."""
    return dict(history.query("SELECT first_step, name FROM studio_branches WHERE thread = ?", thread))


def duplicate_thread(history: History, thread: str, copy: str, title: str) -> None:
    """The copy keeps the ids of the checkpoints, by which its rows refer to each other."""
    statements = history.dialect.turn(thread)
    for table, owner in _TABLES.items():
        columns = history.columns(table)
        rest = ", ".join(name for name in columns if name not in ("serial", owner))
        source = f"SELECT ?, {rest} FROM {table} WHERE {owner} = ?{' ORDER BY serial' if 'serial' in columns else ''}"
        statements.append((f"INSERT INTO {table} ({owner}, {rest}) {source}", (copy, thread)))
    history.write([*statements, _titling(copy, title)])


def delete_thread(history: History, thread: str, *, shrinks: bool = True) -> None:
    """A file shrinks by as much as the thread took. A thread that another process is running is refused."""
    deletions = _deleting(thread, _TABLES | _UNCOPIED_TABLES)
    unused_shapes = ("DELETE FROM studio_shapes WHERE digest NOT IN (SELECT shape FROM studio_runs)", ())
    with closing(Claims(history)) as claims:
        if thread not in history.fences:
            claims.take(thread)
        history.write_to(thread, [*deletions, *history.dialect.turn("studio_shapes"), unused_shapes])
    if shrinks:
        history.give_space_back()


def forgetting_steps(thread: str) -> list[Statement]:
    """Deletes a stateless run's thread, but for what its code version's runs and tokens are counted from."""
    tables = {table: owner for table, owner in _TABLES.items() if table not in ("studio_runs", "stepgraph_calls")}
    return [*_deleting(thread, tables), ("UPDATE stepgraph_calls SET body = ? WHERE thread = ?", (b"", thread))]


def deleting_threads(query: str, parameters: tuple[object, ...]) -> list[Statement]:
    """Deletes those whose ids the query gives, which must be threads that nothing can be running."""
    return [(f"DELETE FROM {table} WHERE {owner} IN ({query})", parameters) for table, owner in _TABLES.items()]


def snapshot(history: History, thread: str) -> Rows:
    """The thread's rows and its runs' shapes, in the order of their first columns.

    They are read by one statement, which sees one moment on either database however a run writes meanwhile.
    """
    conditions = {table: f"{owner} = ?" for table, owner in _TABLES.items()}
    conditions["studio_shapes"] = "digest IN (SELECT shape FROM studio_runs WHERE thread = ?)"
    tables = list(conditions)
    slots = [(table, column) for table in tables for column in history.columns(table)]
    # Postgres takes a column's type from the first of a union, where a bare null would be text.
    selects = [f"SELECT -1, {', '.join(map('.'.join, slots))} FROM {', '.join(tables)} WHERE 1 = 0"]
    for index, table in enumerate(tables):
        own = ", ".join(column if holder == table else "NULL" for holder, column in slots)
        selects.append(f"SELECT {index}, {own} FROM {table} WHERE {conditions[table]}")
    rows: Rows = {table: [] for table in tables}
    for index, *values in history.query(" UNION ALL ".join(selects), *[thread] * len(tables)):
        table = tables[index]
        rows[table].append(
            {name: value for (holder, name), value in zip(slots, values, strict=True) if holder == table}
        )
    return {table: sorted(found, key=lambda row: list(row.values())[:2]) for table, found in rows.items()}


def inserting(rows: Rows, thread: str) -> Iterator[Statement]:
    """Adds rows to a thread. Those of a table that threads share may be there already."""
    for table, found in rows.items():
        owner, ending = ({_TABLES[table]: thread}, "") if table in _TABLES else ({}, " ON CONFLICT DO NOTHING")
        for row in found:
            given = {column: value for column, value in row.items() if column != "serial"} | owner
            marks = ", ".join("?" * len(given))
            yield f"INSERT INTO {table} ({', '.join(given)}) VALUES ({marks}){ending}", list(given.values())


def _deleting(thread: str, tables: dict[str, str]) -> list[Statement]:
    return [(f"DELETE FROM {table} WHERE {owner} = ?", (thread,)) for table, owner in tables.items()]


def _titling(thread: str, title: str) -> Statement:
    return "UPDATE studio_threads SET title = ? WHERE id = ?", (title, thread)
