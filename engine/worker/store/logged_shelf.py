"""The items that one branch sees: those of the project's own store, with the log's writes played over them."""

from __future__ import annotations

import json
import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime, timezone
from functools import cached_property
from typing import Any

from ...checkpoint.decoder import decode
from ...checkpoint.encoder import Encoder
from ...checkpoint.records import created_at, new_checkpoint_id
from ...checkpoint.size import TooLarge
from ...checkpoint.store_log import UNDONE, UNEMBEDDED, Jump, StoreLog, StoreWrite, item_name, item_place, origin
from ...errors import HistoryError, UnstorableValueError
from ...pregel.frame import Frame, active_frame
from ...store.base import PutOp
from ...store.base.records import item_value
from ...store.memory import MemoryRow, MemoryShelf, copied_values
from ...store.shelf import Change
from ...store.vectors import Vectors


class LoggedShelf(MemoryShelf):
    def __init__(self, log: StoreLog, thread: str, jump: Jump | None = None) -> None:
        super().__init__()
        self._log, self._thread, self._jump = log, thread, jump
        self._read_up_to: str | None = None
        self._revision = -1
        self._timed: dict[str, StoreWrite] = {}
        self._next_expiry = math.inf
        self._unembedded: dict[str, StoreWrite] = {}

    @property
    def is_filled(self) -> bool:
        return self._read_up_to is not None

    def value_of(self, row: MemoryRow) -> Any:
        return row.value.decoded if isinstance(row.value, _StoredValue) else row.value

    def catch_up(self, base_rows: Callable[[], Sequence[MemoryRow]]) -> None:
        """Takes in what others have written since, such as a person while the run was paused."""
        with self.lock:
            if (revision := self._log.revision()) != self._revision:
                self._read_news(base_rows)
                self._revision = revision
            if self._next_expiry <= time.time():
                self._expire()

    def write(self, changes: Sequence[Change]) -> None:
        frames = list(_frames())
        origins = " ".join(origin(frame.run.checkpoint.id, frame.task.id) for frame in frames)
        node = json.dumps([frame.task.node.name for frame in reversed(frames)])
        writes = []
        for op, (dims, vectors) in changes:
            value = None if op.value is None else _text_of(op)
            item = item_name(op.namespace, op.key)
            write = StoreWrite(self._thread, new_checkpoint_id(), origins, node, item, value, dims, vectors)
            writes.append(write.lasting(op.ttl))
        values = copied_values(changes)
        self._keep(writes)
        self._place_all(changes, values)
        for write in writes:
            self._track(write)

    def refresh(self, rows: Iterable[MemoryRow]) -> None:
        if not self._timed:
            return
        writes = (self._timed.get(item_name(row.namespace, row.key)) for row in rows)
        if renewed := [write.lasting(write.ttl) for write in writes if write]:
            self._timed.update((write.item, write) for write in renewed)
            self._prolong(renewed)

    def unembedded(self) -> list[tuple[StoreWrite, PutOp]]:
        """What was put from outside any run, where there is no model to make its vectors."""
        with self.lock:
            return [
                (write, PutOp(*item_place(name), _StoredValue(name, write.value).decoded))
                for name, write in self._unembedded.items()
                if write.value
            ]

    def take_vectors(self, embedded: Sequence[tuple[StoreWrite, Vectors]]) -> None:
        with self.lock:
            writes = [write._replace(dims=dims, vectors=packed) for write, (dims, packed) in embedded]
            self._log.note_vectors(writes)
            for write, vectors in embedded:
                if self._unembedded.get(write.item) is write and (row := self.find(*item_place(write.item))):
                    self.place(row._replace(vectors=vectors))
                    del self._unembedded[write.item]

    def _keep(self, writes: Sequence[StoreWrite]) -> None:
        self._log.append(writes)
        self._revision += len(writes)

    def _prolong(self, writes: Sequence[StoreWrite]) -> None:
        self._log.prolong(writes)

    def _read_news(self, base_rows: Callable[[], Sequence[MemoryRow]]) -> None:
        self._log.sync_clock(self._thread)
        news = self._log.written_since(self._read_up_to, self._thread) if self._read_up_to is not None else None
        if news is None or any(write.origins == UNDONE for write in news):
            self._fill(base_rows())
        elif news:
            self._play(news)
            self._read_up_to = news[-1].id

    def _fill(self, base_rows: Sequence[MemoryRow]) -> None:
        newest = self._log.newest()
        for table in (self._rows, self._under, self._timed, self._unembedded):
            table.clear()
        for row in base_rows:
            self.place(row)
        self._play(self._log.seen_by(self._thread, self._jump))
        self._read_up_to = newest

    def _play(self, writes: Iterable[StoreWrite]) -> None:
        for write in writes:
            namespace, key = item_place(write.item)
            if write.value is None:
                self.remove(namespace, key)
            else:
                then = datetime.fromtimestamp(created_at(write.id), timezone.utc)
                vectors = Vectors() if write.dims == UNEMBEDDED else Vectors(write.dims, write.vectors)
                self.place(MemoryRow(namespace, key, _StoredValue(write.item, write.value), then, then, vectors))
            self._track(write)

    def _track(self, write: StoreWrite) -> None:
        self._timed.pop(write.item, None)
        self._unembedded.pop(write.item, None)
        if write.expires is not None:
            self._timed[write.item] = write
            self._next_expiry = min(self._next_expiry, write.expires)
        if write.dims == UNEMBEDDED:
            self._unembedded[write.item] = write

    def _expire(self) -> None:
        now = time.time()
        self._play([write._replace(value=None, expires=None) for write in self._timed.values() if write.is_over(now)])
        self._next_expiry = min((write.expires or math.inf for write in self._timed.values()), default=math.inf)


class UnloggedShelf(LoggedShelf):
    """For trials and searches: writes are not logged, and reads extend no item's time to live."""

    def _keep(self, writes: Sequence[StoreWrite]) -> None:
        pass

    def _prolong(self, writes: Sequence[StoreWrite]) -> None:
        pass


class _StoredValue:
    """Decoded when it is first read, so an item that cannot be rebuilt fails only the node that asks for it."""

    def __init__(self, item: str, text: str) -> None:
        self._item, self._text = item, text

    @cached_property
    def decoded(self) -> Any:
        try:
            return decode(json.loads(self._text))
        except HistoryError as error:
            raise HistoryError(f"The store's item {self._item} cannot be restored. {error}") from error


def _text_of(op: PutOp) -> str:
    try:
        return json.dumps(Encoder(describes=True).encode(item_value(op.value)))
    except TooLarge as error:
        raise UnstorableValueError(
            f"The store's item {op.key!r} holds {error}, which cannot be stored. Keep it in a file, and store its path."
        ) from None


def _frames() -> Iterator[Frame]:
    frame = active_frame.get()
    while frame:
        yield frame
        frame = frame.run.settings.parent
