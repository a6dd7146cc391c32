"""Keeps a debugging run out of the project's own checkpointers and stores.

A subgraph uses the debugger's history anyway. But a graph that a node calls with a thread of its own is a run of its
own, and would write to whatever it was compiled with. It gets a stand-in, which lasts until the next load.
"""

from __future__ import annotations

from threading import Lock
from typing import Any
from weakref import finalize, proxy

from ...checkpoint import store_log
from ...checkpoint.memory import InMemorySaver
from ...store.base import BaseStore
from .branch_store import BranchStore


class _Scratch(InMemorySaver):
    """A stand-in, which needs none itself."""


class StandIns:
    def __init__(self, store: BranchStore, project_store: BaseStore | None) -> None:
        self._by_id: dict[int, Any] = {id(project_store): store}
        self._lock = Lock()

    def __call__(self, own: Any) -> Any:
        # Only the debugger's savers describe what they cannot store.
        if isinstance(own, (BranchStore, _Scratch)) or getattr(own, "describes", False):
            return own
        with self._lock:
            if id(own) not in self._by_id:
                self._by_id[id(own)] = _over(own) if isinstance(own, BaseStore) else _Scratch()
                finalize(own, self._by_id.pop, id(own))
            return self._by_id[id(own)]


def _over(store: BaseStore) -> BranchStore:
    history = InMemorySaver().history
    history.create(store_log.SCHEMA)
    # Held weakly, or the store of a graph that a node compiles at each call would never be collected.
    return BranchStore(history, proxy(store), {})
