"""Keeps a debugging run out of the project's own checkpointers and stores.

A subgraph uses the debugger's history anyway. But a graph that a node calls with a thread of its own is a run of its
own, and would write to whatever it was compiled with. It gets a stand-in, which lasts until the next load.
"""

from __future__ import annotations

from threading import Lock
from typing import Any

from ..checkpoint import store_log
from ..checkpoint.memory import InMemorySaver
from ..store.base import BaseStore
from .branch_store import BranchStore


class StandIns:
    def __init__(self, saver: Any, store: BranchStore, projects_store: BaseStore | None) -> None:
        pairs = ((saver, saver), (store, store), (projects_store, store))
        self._known = {id(own): (own, stand_in) for own, stand_in in pairs}
        """Each original is held, so that its id is not used again."""
        self._lock = Lock()

    def __call__(self, own: Any) -> Any:
        with self._lock:
            if id(own) not in self._known:
                made = _over(own) if isinstance(own, BaseStore) else InMemorySaver()
                self._known.update({id(own): (own, made), id(made): (made, made)})
            return self._known[id(own)][1]


def _over(store: BaseStore) -> BranchStore:
    history = InMemorySaver().history
    history.create(store_log.SCHEMA)
    return BranchStore(history, store, {})
