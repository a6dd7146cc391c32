"""A store that lasts as long as the process."""

from __future__ import annotations

from collections.abc import Generator, Iterable, Mapping, Sequence
from datetime import datetime, timezone
from operator import attrgetter
from threading import RLock
from typing import Any, NamedTuple

from ..checkpoint.decoder import decode
from ..checkpoint.encoder import encode
from ..errors import UnstorableValueError
from .base import NOT_PROVIDED, IndexConfig, Item, SearchOp
from .base.namespaces import check_writable
from .base.records import Namespace, item_value
from .shelf import NO_VECTORS, Change, Fields, ShelfStore
from .vectors import Vectors

_UNCHANGING = frozenset([str, int, float, bool, bytes, type(None), datetime])


class InMemoryStore(ShelfStore):
    """Values are copied in and out, as a database would, so only `put` changes what is stored."""

    shelf: MemoryShelf

    def __init__(self, *, index: IndexConfig | None = None) -> None:
        super().__init__(index)
        self.shelf = MemoryShelf()

    # Making an op and a batch of it takes as long as the work. A subclass may count on seeing them, though.

    def get(self, namespace: Namespace, key: str, *, refresh_ttl: bool | None = None) -> Item | None:
        if type(self) is InMemoryStore and type(namespace) is tuple:
            with self.shelf.lock:
                row = self.shelf.find(namespace, str(key))
            if row:
                return Item(namespace, row.key, _copy(row.value), row.created_at, row.updated_at)
        return super().get(namespace, key, refresh_ttl=refresh_ttl)

    def put(
        self, namespace: Namespace, key: str, value: Mapping[str, Any], index: Any = None, *, ttl: Any = NOT_PROVIDED
    ) -> None:
        if type(self) is not InMemoryStore or type(value) is not dict or self._index or ttl is not NOT_PROVIDED:
            return super().put(namespace, key, value, index, ttl=ttl)
        check_writable(namespace)
        now = datetime.now(timezone.utc)
        row = MemoryRow(tuple(namespace), str(key), _copy(value), now, now, NO_VECTORS)
        with self.shelf.lock:
            return self.shelf.place(row)


class MemoryRow(NamedTuple):
    namespace: Namespace
    key: str
    value: Any
    created_at: datetime
    updated_at: datetime
    vectors: Vectors


class MemoryShelf:
    """Namespaces, and the keys in each, stay in the order in which they were first put."""

    vectors_of = attrgetter("vectors")

    def __init__(self) -> None:
        self.lock = RLock()
        self._rows: dict[Namespace, dict[str, MemoryRow]] = {}
        self._under: dict[Namespace, dict[Namespace, None]] = {}
        """The namespaces that start with each prefix, so that one user's search passes over no other's."""

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, lock=RLock())

    def value_of(self, row: MemoryRow) -> Any:
        return row.value

    def fields_of(self, row: MemoryRow) -> Fields:
        return row.namespace, row.key, _copy(self.value_of(row)), row.created_at, row.updated_at

    def find(self, namespace: Namespace, key: str) -> MemoryRow | None:
        rows = self._rows.get(namespace)
        return rows.get(key) if rows else None

    def scan(self, op: SearchOp, *, ranked: bool) -> Generator[MemoryRow, None, None]:
        for namespace in self.namespaces(tuple(op.namespace_prefix)):
            yield from self._rows[namespace].values()

    def namespaces(self, prefix: Namespace) -> Iterable[Namespace]:
        return self._under.get(prefix, ())

    def refresh(self, rows: Iterable[MemoryRow]) -> None:
        """Nothing expires here."""

    def write(self, changes: Sequence[Change]) -> None:
        self._place_all(changes, copied_values(changes))

    def _place_all(self, changes: Sequence[Change], values: Sequence[Any]) -> None:
        now = datetime.now(timezone.utc)
        for (op, vectors), value in zip(changes, values, strict=True):
            namespace = tuple(op.namespace)
            if value is None:
                self.remove(namespace, op.key)
                continue
            self.place(MemoryRow(namespace, op.key, value, now, now, vectors))

    def place(self, row: MemoryRow) -> None:
        """A row that takes another's place keeps that one's time of creation."""
        rows = self._rows.get(row.namespace) or self._open(row.namespace)
        old = rows.get(row.key)
        rows[row.key] = row._replace(created_at=old.created_at) if old else row

    def _open(self, namespace: Namespace) -> dict[str, MemoryRow]:
        for prefix in _prefixes_of(namespace):
            self._under.setdefault(prefix, {})[namespace] = None
        return self._rows.setdefault(namespace, {})

    def remove(self, namespace: Namespace, key: str) -> None:
        rows = self._rows.get(namespace, {})
        if rows.pop(key, None) and not rows:
            del self._rows[namespace]
            for prefix in _prefixes_of(namespace):
                del self._under[prefix][namespace]
                if not self._under[prefix]:
                    del self._under[prefix]


def copied_values(changes: Sequence[Change]) -> list[Any]:
    """They are copied before any is written, so that a bad one leaves the whole batch unwritten."""
    return [None if op.value is None else _copy(item_value(op.value)) for op, _ in changes]


def _prefixes_of(namespace: Namespace) -> list[Namespace]:
    return [namespace[:length] for length in range(len(namespace) + 1)]


def _copy(value: Any) -> Any:
    if type(value) is dict:
        copy = value.copy()
        for key, item in value.items():
            if type(item) not in _UNCHANGING:
                copy[key] = _copy(item)
        return copy
    if type(value) is list:
        for item in value:
            if type(item) not in _UNCHANGING:
                return [item if type(item) in _UNCHANGING else _copy(item) for item in value]
        return value.copy()
    try:
        return decode(encode(value))
    except UnstorableValueError:
        # A live object, such as a client. Programs do keep them in memory stores.
        return value
