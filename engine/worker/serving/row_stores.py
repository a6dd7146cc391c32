"""A batch's long-term store. Each row starts from the store as the batch found it, and sees only its own writes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from copy import copy
from functools import cached_property
from typing import Any

from ...checkpoint.history import History
from ...checkpoint.records import new_checkpoint_id
from ...checkpoint.store_log import Jump, StoreLog, StoreWrite
from ...pregel.resources import use_stand_ins
from ...store.base import BaseStore
from ...store.memory import MemoryRow
from ..store.branch_store import BranchStore
from ..store.logged_shelf import LoggedShelf
from ..store.stand_ins import StandIns


class RowStores(BranchStore):
    def __init__(self, history: History, projects: BaseStore | None, options: Mapping[str, Any], batch: str) -> None:
        super().__init__(history, projects, options)
        self._log = _LogAsOf(history, batch)
        self._base: list[list[MemoryRow]] = []
        """Holds the base items once any row has read them. The rows' copies share this list."""
        self._of_this_row: ContextVar[BranchStore] = ContextVar("store", default=self)
        stand_ins = StandIns(self, projects)
        use_stand_ins(lambda own: self._of_this_row.get() if own is projects else stand_ins(own))

    def for_row(self, thread: str) -> BranchStore:
        """Call it in the row's own task."""
        store = copy(self)
        store.shelf = LoggedShelf(self._log, thread)
        self._of_this_row.set(store)
        return store

    def _base_rows(self) -> list[MemoryRow]:
        if not self._base:
            self._base.append(super()._base_rows())
        return self._base[0]


class _LogAsOf(StoreLog):
    """The shared part is read once, so a row costs the same however many have written before it."""

    def __init__(self, history: History, batch: str) -> None:
        super().__init__(history)
        self._batch = batch

    @cached_property
    def _shared(self) -> dict[str, StoreWrite]:
        back_to_start = Jump(self._batch, new_checkpoint_id(self._batch), self._batch, is_fork=True)
        return {write.id: write for write in super().seen_by(self._batch, back_to_start) if write.id < self._batch}

    def seen_by(self, thread: str, jump: Jump | None = None, *, with_vectors: bool = True) -> list[StoreWrite]:
        own = self._history.query("SELECT * FROM stepgraph_store_writes WHERE thread = ? ORDER BY id", thread)
        return [*self._shared.values(), *map(StoreWrite.from_row, own)]

    def written_since(self, write: str, other_than: str) -> list[StoreWrite]:
        return []

    def prolong(self, writes: Sequence[StoreWrite]) -> None:
        super().prolong([write for write in writes if write.id not in self._shared])

    def note_vectors(self, writes: Sequence[StoreWrite]) -> None:
        """So that the next row need not pay for them again."""
        super().note_vectors(writes)
        self._shared.update((write.id, write) for write in writes)
