"""A saver of LangGraph's kind, as the history that the run loop and `get_state` read."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from ..checkpoint.base import BaseCheckpointSaver
from ..checkpoint.history import Halt, History
from ..checkpoint.rows import Row
from ..pregel.settings import UNSTORED_KEYS, node_names_in
from ..secret_names import SECRET_NAME
from .calls import offload
from .layout import Stored
from .saved_thread import SavedThread

if TYPE_CHECKING:
    from ..pregel.graph import Pregel
    from ..pregel.program import Program

_PLACE_KEYS = ("checkpoint_ns", "checkpoint_id", "checkpoint_map")


class ForeignSaver(BaseCheckpointSaver[Any]):
    """Stands in for a saver that has `put` and `get_tuple`, where the engine expects one of its own."""

    def __init__(self, saver: Any) -> None:
        self.history, self.offload = ForeignHistory(saver), offload


class ForeignHistory(History):
    """Has no tables. Each run reads the saver through a `SaverHistory` of its own."""

    def __init__(self, foreign_saver: Any) -> None:
        self.foreign_saver = foreign_saver

    def delete_thread(self, thread: str) -> None:
        self.foreign_saver.delete_thread(thread)


class SaverHistory(History):
    """Only the reading that a graph does. Each row holds its state whole, as the saver does."""

    def __init__(self, saver: Any, root: Pregel, address: Mapping[str, Any]) -> None:
        self._root, self.is_shared = root, False
        self.programs: dict[tuple[str, ...], Program] = {}
        """Those of the subgraphs that have run, by their nodes. Some cannot be found from the root."""
        # A saver may want the caller's settings, such as a tenant. It also stores them, so secrets are held back.
        withheld = {*_PLACE_KEYS, *address.get(UNSTORED_KEYS, ())}
        passed = {
            key: value
            for key, value in address.items()
            if not (key.startswith("__") or key in withheld or SECRET_NAME.search(key))
        }
        self.saved = SavedThread(saver, {**passed, "thread_id": str(address["thread_id"])}, self._program_at)
        self._lines: dict[str, tuple[list[tuple[str, str | None, str]], Iterator[Stored]]] = {}

    def cached_head(self, thread: str, ns: str, checkpoint: str) -> None:
        return None

    def find(self, thread: str, ns: str, checkpoint: str | None = None) -> Row | None:
        stored = self.saved.stored(ns, checkpoint)
        return self._row(stored) if stored else None

    def page(self, thread: str, ns: str, size: int, before: str | None = None) -> list[Row]:
        return [self._row(stored) for stored in self.saved.page(ns, size, before)]

    def first_child(self, thread: str, ns: str, checkpoint: str, source: str | None = None) -> Row | None:
        """A saver lists only from the newest back, so what has been listed is kept for the next question."""
        if ns not in self._lines:
            self._lines[ns] = ([], self.saved.newest_first(ns))
        known, rest = self._lines[ns]
        while not (known and known[-1][0] <= checkpoint) and (stored := next(rest, None)):
            known.append((stored.id, stored.parent, stored.metadata.get("source", "loop")))
        children = [name for name, parent, kind in known if parent == checkpoint and source in (None, kind)]
        return self.find(thread, ns, children[-1]) if children else None

    def halts(self, thread: str, ns: str, checkpoint: str) -> list[Halt]:
        stored = self.saved.stored(ns, checkpoint)
        return self.saved.halts(stored) if stored else []

    def changed(self, ns: str, checkpoint: str | None) -> None:
        self.saved.forget(ns, checkpoint)
        self._lines.pop(ns, None)

    def _row(self, stored: Stored) -> Row:
        return Row(stored.ns, self.saved.checkpoint(stored), ["=", self.saved.values(stored)], 0)

    def _program_at(self, ns: str) -> Program | None:
        names = node_names_in(ns)
        if known := self.programs.get(tuple(names)):
            return known
        graph = self._root.subgraph_at(names)
        return graph.program if graph else None
