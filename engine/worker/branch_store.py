"""The long-term store that a graph is given in the debugger: the view of one branch, over the project's own store."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime, timezone
from typing import Any

from ..checkpoint.decoder import decode
from ..checkpoint.encoder import encode
from ..checkpoint.history import History
from ..checkpoint.records import created_at, new_checkpoint_id
from ..checkpoint.store_log import StoreLog, StoreWrite, item_name, origin
from ..errors import HistoryError
from ..pregel.frame import active_frame
from ..store.base import BaseStore, Op, SearchOp
from ..store.memory import MemoryRow, MemoryShelf
from ..store.shelf import Change, ShelfStore
from ..store.vectors import Embedded, Vectors

_EVERYTHING = SearchOp((), limit=sys.maxsize, refresh_ttl=False)


class BranchStore(ShelfStore):
    """The project's store lends its items and its index, and is only ever read."""

    def __init__(self, history: History, projects: BaseStore | None) -> None:
        super().__init__(getattr(projects, "index_config", None))
        self.supports_ttl = projects is not None and projects.supports_ttl
        self._log, self._projects = StoreLog(history), projects
        self.shelf: _LoggedShelf = _LoggedShelf(self._log, "")

    @contextmanager
    def on_branch(self, thread: str, ns: str, checkpoint: str | None) -> Iterator[None]:
        """For one run or edit, which starts from the checkpoint or else from where the thread stands."""
        jump = self._log.jump(thread, ns, checkpoint) if checkpoint else None
        self.shelf = _LoggedShelf(self._log, thread)
        try:
            yield
        finally:
            if jump:
                self._log.drop_if_unused(thread, jump)

    def for_trial(self, thread: str) -> None:
        """From now on, the store is read as the thread has it, and what is written is not kept."""
        self.shelf = _UnloggedShelf(self._log, thread)

    def _apply(self, ops: list[Op], embedded: Embedded) -> list[Any]:
        # Most graphs never use the store, and so never pay for reading it.
        with self.shelf.lock:
            if not self.shelf.is_filled:
                self.shelf.fill(_rows_of(self._projects) if self._projects is not None else [])
        return super()._apply(ops, embedded)

    async def _aapply(self, ops: list[Op], embedded: Embedded) -> list[Any]:
        if self._projects is not None and not self.shelf.is_filled:
            # An async store opens its database at its first batch.
            await self._projects.abatch([])
        return self._apply(ops, embedded)


class _LoggedShelf(MemoryShelf):
    def __init__(self, log: StoreLog, thread: str) -> None:
        super().__init__()
        self._log, self._thread = log, thread
        self.is_filled = False

    def fill(self, beneath: Sequence[MemoryRow]) -> None:
        for row in beneath:
            self.place(row)
        for write in self._log.seen_by(self._thread):
            *labels, key = json.loads(write.item)
            if write.value is None:
                self.remove(tuple(labels), key)
            else:
                then = datetime.fromtimestamp(created_at(write.id), timezone.utc)
                vectors = Vectors(write.dims, write.vectors)
                self.place(MemoryRow(tuple(labels), key, _StoredValue(write.item, write.value), then, then, vectors))
        self.is_filled = True

    def write(self, changes: Sequence[Change]) -> None:
        origins, writes = " ".join(_origins()), []
        for op, vectors in changes:
            value = None if op.value is None else json.dumps(encode(dict(op.value), describes=True))
            item = item_name(op.namespace, op.key)
            writes.append(StoreWrite(self._thread, new_checkpoint_id(), origins, item, value, *vectors))
        self._log.append(writes)
        super().write(changes)


class _UnloggedShelf(_LoggedShelf):
    def write(self, changes: Sequence[Change]) -> None:
        MemoryShelf.write(self, changes)


class _StoredValue(Mapping[str, Any]):
    """Decoded when it is first read, so an item that cannot be rebuilt fails only the node that asks for it."""

    def __init__(self, item: str, text: str) -> None:
        self._item, self._text = item, text
        self._decoded: dict[str, Any] | None = None

    def __getitem__(self, name: str) -> Any:
        return self._fields()[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields())

    def __len__(self) -> int:
        return len(self._fields())

    def _fields(self) -> dict[str, Any]:
        if self._decoded is None:
            try:
                self._decoded = decode(json.loads(self._text))
            except HistoryError as error:
                raise HistoryError(f"The store's item {self._item} cannot be restored. {error}") from error
        return self._decoded


def _origins() -> Iterator[str]:
    frame = active_frame.get()
    while frame:
        yield origin(frame.run.checkpoint.id, frame.task.id)
        frame = frame.run.settings.parent


def _rows_of(store: BaseStore) -> list[MemoryRow]:
    if isinstance(store, ShelfStore):
        shelf = store.shelf
        with shelf.lock:
            return [
                MemoryRow(*shelf.fields_of(row), shelf.vectors_of(row)) for row in shelf.scan(_EVERYTHING, ranked=True)
            ]
    [items] = store.batch([_EVERYTHING])
    return [
        MemoryRow(each.namespace, each.key, each.value, each.created_at, each.updated_at, Vectors()) for each in items
    ]
