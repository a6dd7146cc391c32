"""Items in one SQL table, in SQLite or Postgres.

A namespace is stored as its labels in JSON, each followed by a comma. That keeps any label exact, and makes "under
this prefix" a range of the index, with no LIKE and so nothing to escape.
"""

from __future__ import annotations

import json
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from datetime import datetime, timezone
from functools import lru_cache
from math import inf
from time import time
from typing import Any, TypeAlias

from ..database import Database, Format, Statement
from ..errors import StoreError
from .base import SearchOp
from .base.records import Namespace, item_value
from .filters import has_operators
from .shelf import Change, Fields
from .texts import from_text, to_text
from .vectors import Vectors

FORMAT = Format(
    name="store",
    version=1,
    schema=(
        # The vectors stand last, so that reading the other columns does not page them in.
        """CREATE TABLE IF NOT EXISTS stepgraph_store (
            namespace TEXT NOT NULL, key TEXT NOT NULL, created REAL NOT NULL, updated REAL NOT NULL,
            lifetime REAL, expires REAL, value TEXT NOT NULL, dims INTEGER NOT NULL, vectors BLOB NOT NULL,
            UNIQUE (namespace, key))""",
        "CREATE INDEX IF NOT EXISTS stepgraph_store_newest ON stepgraph_store (namespace, updated DESC)",
        "CREATE INDEX IF NOT EXISTS stepgraph_store_expiry ON stepgraph_store (expires) WHERE expires IS NOT NULL",
    ),
    langgraph_tables=("store", "store_migrations"),
    error=StoreError,
)

_COLUMNS = "namespace, key, value, created, updated, lifetime"
_AT = "namespace = ? AND key = ?"
_GET = f"SELECT {_COLUMNS} FROM stepgraph_store WHERE {_AT}"
_RENEW = f"UPDATE stepgraph_store SET expires = ? + lifetime WHERE {_AT}"
_IN = "FROM stepgraph_store WHERE namespace = ?"
_UNDER = "FROM stepgraph_store WHERE namespace >= ? AND namespace < ?"
# Hops along the index from each namespace to the next, where DISTINCT would pass every item.
_NAMESPACES = f"""
    WITH RECURSIVE hops (text) AS (
        SELECT min(namespace) {_UNDER}{{alive}}
        UNION ALL
        SELECT (SELECT min(namespace) FROM stepgraph_store WHERE namespace > text AND namespace < ?{{alive}})
        FROM hops WHERE text IS NOT NULL
    ) SELECT text FROM hops WHERE text IS NOT NULL LIMIT ?"""
_PUT = """
    INSERT INTO stepgraph_store (namespace, key, created, updated, lifetime, expires, value, dims, vectors)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)
    ON CONFLICT (namespace, key) DO UPDATE SET
        updated = excluded.updated, lifetime = excluded.lifetime, expires = excluded.expires,
        value = excluded.value, dims = excluded.dims, vectors = excluded.vectors"""
_TEXT_TEST = " AND value LIKE ? ESCAPE '!'"
_LONGEST_PATTERN = 200
_LARGEST_EXACT_NUMBER = 2**53
_MOST_MERGED = 16
_GROWTH = 16
_ALL = 2**63 - 1
_TICK = 1e-6

_Row: TypeAlias = tuple[Any, ...]
"""`_COLUMNS`, and then the vectors where the search is ranked."""


class SqlShelf:
    """A search gives the items that were put last first."""

    def __init__(self, database: Database, *, omits_expired: bool) -> None:
        self._database, self._omits_expired = database, omits_expired
        self.lock = database.lock
        self._last_put = 0.0

    def value_of(self, row: _Row) -> Any:
        return from_text(row[2])

    def vectors_of(self, row: _Row) -> Vectors:
        return Vectors(row[6], row[7])

    def fields_of(self, row: _Row) -> Fields:
        created, updated = datetime.fromtimestamp(row[3], timezone.utc), datetime.fromtimestamp(row[4], timezone.utc)
        return _namespace_in(row[0]), row[1], from_text(row[2]), created, updated

    def find(self, namespace: Namespace, key: str) -> _Row | None:
        alive, now = self._alive()
        rows = self._database.query(_GET + alive, _text_of(namespace), key, *now)
        return rows[0] if rows else None

    def scan(self, op: SearchOp, *, ranked: bool) -> Generator[_Row, None, None]:
        prefix = tuple(op.namespace_prefix)
        tests = [self._alive(), *_narrowing(op.filter or {}, f" AND {self._database.dialect.number_outside}")]
        where, parameters = "".join(test for test, _ in tests), [each for _, more in tests for each in more]
        if ranked:
            statement = f"SELECT {_COLUMNS}, dims, vectors {_UNDER}{where} ORDER BY namespace, updated DESC"
            return self._database.stream(statement, (*_range_of(prefix), *parameters))
        # Each namespace is in order in the index. Merging a few lets the search stop as soon as its page is full.
        few = self._namespace_texts(prefix, _MOST_MERGED + 1)
        parts = [(_IN, (text,)) for text in few] if 0 < len(few) <= _MOST_MERGED else [(_UNDER, _range_of(prefix))]
        selects = [f"SELECT {_COLUMNS} {source}{where}" for source, _ in parts]
        arguments = [each for _, place in parts for each in (*place, *parameters)]
        return self._as_wanted(selects, arguments, op.offset + op.limit or 1)

    def _as_wanted(self, selects: list[str], arguments: list[Any], limit: int) -> Generator[_Row, None, None]:
        """A server sends all that it is asked for, so it is asked for more only once the filter has passed over that.

        Each time is from the start, since another process may have moved rows to the front.
        """
        seen: set[tuple[str, str]] = set()
        while True:
            count, order = 0, f"ORDER BY updated DESC LIMIT {min(limit, _ALL):d}"
            parts = (self._database.dialect.merged_part.format(select=select, order=order) for select in selects)
            with closing(self._database.stream(f"{' UNION ALL '.join(parts)} {order}", arguments)) as rows:
                for row in rows:
                    count += 1
                    if row[:2] not in seen:
                        seen.add(row[:2])
                        yield row
            if count < limit:
                return
            limit *= _GROWTH

    def namespaces(self, prefix: Namespace) -> Iterable[Namespace]:
        return map(_namespace_in, self._namespace_texts(prefix, _ALL))

    def refresh(self, rows: Iterable[_Row]) -> None:
        if statements := [(_RENEW, (time(), row[0], row[1])) for row in rows if row[5] is not None]:
            self._database.write(statements)

    def write(self, changes: Sequence[Change]) -> None:
        self._database.write([self._changing(change) for change in changes])

    def sweep(self) -> int:
        return self._database.write([("DELETE FROM stepgraph_store WHERE expires <= ?", (time(),))])

    def _changing(self, change: Change) -> Statement:
        op, vectors = change
        address = _text_of(tuple(op.namespace)), op.key
        if op.value is None:
            return f"DELETE FROM stepgraph_store WHERE {_AT}", address
        # No two puts share a time, however coarse the clock, so the order of a search is settled.
        now = self._last_put = max(time(), self._last_put + _TICK)
        lifetime, expires = (None, None) if op.ttl is None else (op.ttl * 60, now + op.ttl * 60)
        text = to_text(item_value(op.value), op.namespace, op.key)
        return _PUT, (*address, now, now, lifetime, expires, text, *vectors)

    def _namespace_texts(self, prefix: Namespace, limit: int) -> list[str]:
        (first, end), (alive, now) = _range_of(prefix), self._alive()
        rows = self._database.query(_NAMESPACES.format(alive=alive), first, end, *now, end, *now, limit)
        return [text for (text,) in rows]

    def _alive(self) -> Statement:
        return (" AND (expires IS NULL OR expires > ?)", (time(),)) if self._omits_expired else ("", ())


def _range_of(prefix: Namespace) -> tuple[str, ...]:
    # Every longer namespace goes on with a quotation mark, and "#" is the next character after that.
    return _text_of(prefix), f"{_text_of(prefix)}#"


def _narrowing(filter: Mapping[str, Any], number_test: str) -> Iterator[Statement]:
    """Tests that spare decoding most rows. They let through all that the filter accepts; it has the last word."""
    for key, wanted in filter.items():
        for name, operand in wanted.items() if has_operators(wanted) else [("$eq", wanted)]:
            if name == "$eq" and type(operand) is str:
                text = json.dumps(operand)[:_LONGEST_PATTERN]
                yield _TEXT_TEST, (f"%{text.replace('!', '!!').replace('%', '!%').replace('_', '!_')}%",)
            elif _is_plain_number(operand) and str(key).isascii() and str(key).isidentifier():
                # SQLite may read a float's last digit otherwise than Python does.
                slack = (abs(operand) + 1) * 1e-12
                if name in ("$eq", "$gt", "$gte"):
                    yield number_test, (str(key), -inf, operand - slack)
                if name in ("$eq", "$lt", "$lte"):
                    yield number_test, (str(key), operand + slack, inf)


def _is_plain_number(value: Any) -> bool:
    return type(value) in (bool, int, float) and abs(value) < _LARGEST_EXACT_NUMBER


@lru_cache(maxsize=4096)
def _text_of(namespace: Namespace) -> str:
    return "".join(f"{json.dumps(label)}," for label in namespace)


@lru_cache(maxsize=4096)
def _namespace_in(text: str) -> Namespace:
    return tuple(json.loads(f"[{text[:-1]}]"))
