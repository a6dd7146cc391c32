"""What our stores have in common: they carry out ops in one way, and differ only in the shelf that holds the rows.

A batch first embeds its texts, which is the only part that waits. Its reads then see the shelf as it was before the
batch, and its writes land together at the end, or not at all.
"""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from datetime import datetime
from heapq import nlargest
from itertools import islice
from operator import itemgetter
from threading import RLock
from typing import Any, Protocol, TypeAlias, TypeVar

from ..pregel.drivers import adrive, drive
from .base import BaseStore, GetOp, IndexConfig, Item, ListNamespacesOp, Op, PutOp, SearchItem, SearchOp
from .base.namespaces import fixed_prefix, listed
from .base.records import Namespace
from .filters import matcher
from .vectors import Embedded, Index, Vectors, best_scores

Row = TypeVar("Row")
Fields: TypeAlias = tuple[Namespace, str, dict[str, Any], datetime, datetime]
"""What an `Item` is made from."""
Change: TypeAlias = tuple[PutOp, Vectors]

# Few enough to stay in the processor's cache, so a search needs little memory however many items there are.
_SCORED_AT_ONCE = 256
_NOTHING_EMBEDDED = Embedded({}, {})
NO_VECTORS = Vectors()


class Shelf(Protocol[Row]):
    lock: RLock

    @property
    def value_of(self) -> Callable[[Row], Any]:
        """Gives a row's value, only to be looked at."""

    def vectors_of(self, row: Row) -> Vectors: ...

    def fields_of(self, row: Row) -> Fields:
        """The value is the caller's own to change."""

    def find(self, namespace: Namespace, key: str) -> Row | None: ...

    def scan(self, op: SearchOp, *, ranked: bool) -> Generator[Row, None, None]:
        """The rows under the prefix, in the shelf's order. It may leave out those that the op cannot want."""

    def namespaces(self, prefix: Namespace) -> Iterable[Namespace]: ...

    def refresh(self, rows: Iterable[Row]) -> None:
        """Starts the time to live of each row again."""

    def write(self, changes: Sequence[Change]) -> None: ...


class ShelfStore(BaseStore):
    shelf: Shelf[Any]

    def __init__(self, index: IndexConfig | None) -> None:
        self.index_config = index
        self._index = Index(index) if index else None
        self.embeddings = self._index and self._index.embeddings

    def batch(self, ops: Iterable[Op]) -> list[Any]:
        ops = list(ops)
        return self._apply(ops, drive(self._index.embed(ops)) if self._index else _NOTHING_EMBEDDED)

    async def abatch(self, ops: Iterable[Op]) -> list[Any]:
        ops = list(ops)
        return await self._aapply(ops, await adrive(self._index.embed(ops)) if self._index else _NOTHING_EMBEDDED)

    async def _aapply(self, ops: list[Op], embedded: Embedded) -> list[Any]:
        return self._apply(ops, embedded)

    def _apply(self, ops: list[Op], embedded: Embedded) -> list[Any]:
        shelf = self.shelf
        results: list[Any] = []
        changes: list[Change] = []
        with shelf.lock:
            for op in ops:
                result: Any = None
                if isinstance(op, GetOp):
                    if row := shelf.find(tuple(op.namespace), op.key):
                        result = Item(*shelf.fields_of(row))
                        if self.supports_ttl and op.refresh_ttl:
                            shelf.refresh([row])
                elif isinstance(op, PutOp):
                    changes.append((op, embedded.items.get(len(results), NO_VECTORS)))
                elif isinstance(op, SearchOp):
                    result = _search(shelf, op, embedded.queries.get(len(results)))
                elif isinstance(op, ListNamespacesOp):
                    result = listed(op, shelf.namespaces(fixed_prefix(op)))
                else:
                    raise ValueError(f"Unknown operation type: {type(op).__name__}.")
                results.append(result)
            if changes:
                shelf.write(changes)
        return results


def _search(shelf: Shelf[Row], op: SearchOp, query: Sequence[float] | None) -> list[SearchItem]:
    if op.limit < 0 or op.offset < 0:
        raise ValueError(f"A search's limit and offset cannot be negative: they are {op.limit} and {op.offset}.")
    end = op.offset + op.limit
    with closing(shelf.scan(op, ranked=query is not None)) as scanned:
        rows: Iterator[Row] = scanned
        if op.filter:
            matches, value_of = matcher(op.filter), shelf.value_of
            rows = (row for row in scanned if isinstance(value := value_of(row), dict) and matches(value))
        found = ((row, None) for row in rows) if query is None else nearest(shelf, rows, query, end)
        page = list(islice(found, op.offset, end))
    if op.refresh_ttl:
        shelf.refresh(row for row, _ in page)
    return [SearchItem(*shelf.fields_of(row), score) for row, score in page]


def nearest(
    shelf: Shelf[Row], rows: Iterator[Row], query: Sequence[float], count: int
) -> list[tuple[Row, float | None]]:
    """The best rows first, and after them the rows that were never embedded."""
    unscored: list[tuple[Row, None]] = []

    def scored() -> Iterator[tuple[Row, float]]:
        while chunk := [(row, shelf.vectors_of(row)) for row in islice(rows, _SCORED_AT_ONCE)]:
            if len(unscored) < count:
                unscored.extend((row, None) for row, vectors in chunk if not vectors.dims)
            if embedded := [pair for pair in chunk if pair[1].dims]:
                embedded_rows, vectors = zip(*embedded, strict=True)
                yield from zip(embedded_rows, best_scores(query, vectors), strict=True)

    return [*nlargest(count, scored(), key=itemgetter(1)), *unscored]
