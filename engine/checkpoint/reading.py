"""Reads a thread's checkpoints as live values, in the forms that LangGraph's API gives them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from datetime import datetime, timezone
from typing import Any

from ..constants import CONF, ERROR, INTERRUPT
from ..types import Interrupt
from .base import CheckpointTuple
from .decoder import decode
from .differences import shared_prefix
from .history import History
from .records import Checkpoint, Progress, Tree, Write, created_at
from .rows import Row
from .states import States

_FIRST_PAGE, _LARGEST_PAGE = 8, 512
_DEEPEST_SHARED_LIST = 3


class ThreadReader:
    """Decodes each list item once, so the states that one reader gives share their unchanged items."""

    def __init__(self, history: History, thread: str, ns: str) -> None:
        self.history, self.thread, self.ns = history, thread, ns
        self.states = States(history, thread)
        self._last: dict[tuple[str, ...], tuple[list[Tree], list[Any]]] = {}

    def rows(
        self, only: str | None, filter: Mapping[str, Any] | None, before: Mapping[str, Any] | None
    ) -> Iterator[Row]:
        """Newest first, read a page at a time."""
        for row in self._pages(only, before[CONF].get("checkpoint_id") if before else None):
            if not filter or all(metadata_of(row.checkpoint).get(key) == value for key, value in filter.items()):
                yield row

    def _pages(self, only: str | None, before: str | None) -> Iterator[Row]:
        if only:
            rows = [row] if (row := self.history.find(self.thread, self.ns, only)) else []
            self.states.add(rows)
            yield from rows
            return
        size = _FIRST_PAGE
        while rows := self.history.page(self.thread, self.ns, size, before):
            self.states.add(rows)
            yield from rows
            before, size = rows[-1].checkpoint.id, min(size * 4, _LARGEST_PAGE)

    def values(self, row: Row) -> dict[str, Any]:
        return {key: self.value(key, tree) for key, tree in self.states.at(row).items()}

    def value(self, key: str, tree: Tree) -> Any:
        return self._value((key,), tree)

    def written(self, key: str, tree: Tree) -> Any:
        """A write to a key. A node often returns the whole list, and then that has been decoded already."""
        is_whole_list = type(tree) is list and shared_prefix(self._last.get((key,), ([], []))[0], tree) > 1
        return self._list((key,), tree) if is_whole_list else decode(tree)

    def _value(self, path: tuple[str, ...], tree: Tree) -> Any:
        if type(tree) is list:
            return self._list(path, tree)
        if type(tree) is dict and "$" not in tree and len(path) < _DEEPEST_SHARED_LIST:
            return {key: self._value((*path, key), part) for key, part in tree.items()}
        return decode(tree)

    def _list(self, path: tuple[str, ...], trees: list[Tree]) -> list[Any]:
        old_trees, old_items = self._last.get(path, ([], []))
        shared = shared_prefix(old_trees, trees)
        items = old_items[:shared]
        if not old_trees:
            items = decode(trees)
        elif shared < len(trees):
            known = dict(zip(map(id, old_trees[shared:]), old_items[shared:], strict=True))
            items += [known[id(tree)] if id(tree) in known else decode(tree) for tree in trees[shared:]]
        self._last[path] = (trees, items)
        return items.copy()


def config_of(thread: str, ns: str, checkpoint_id: str, parents: Mapping[str, str]) -> dict[str, Any]:
    address: dict[str, Any] = {"thread_id": thread, "checkpoint_ns": ns, "checkpoint_id": checkpoint_id}
    if parents:
        address["checkpoint_map"] = {**parents, ns: checkpoint_id}
    return {CONF: address}


def metadata_of(checkpoint: Checkpoint) -> dict[str, Any]:
    return {
        "source": checkpoint.source,
        "step": checkpoint.step,
        "parents": dict(checkpoint.parents),
        **checkpoint.metadata,
    }


def timestamp_of(checkpoint: Checkpoint) -> str:
    return datetime.fromtimestamp(created_at(checkpoint.id), timezone.utc).isoformat()


def checkpoint_tuples(
    history: History, address: Mapping[str, Any], filter: Mapping[str, Any] | None, before: Mapping[str, Any] | None
) -> Iterator[CheckpointTuple]:
    wanted = (str(address["thread_id"]) if "thread_id" in address else None, address.get("checkpoint_ns"))
    scopes: list[Any] = history.scopes() if None in wanted else [wanted]
    for thread, ns in scopes:
        if wanted[0] not in (None, thread) or wanted[1] not in (None, ns):
            continue
        reader = ThreadReader(history, thread, ns)
        for row in reader.rows(address.get("checkpoint_id"), filter, before):
            stored = row.checkpoint
            halt = history.last_halt(thread, ns, stored.id)
            yield CheckpointTuple(
                config_of(thread, ns, stored.id, {}),
                {"id": stored.id, "ts": timestamp_of(stored), "channel_values": reader.values(row)},
                metadata_of(stored),
                config_of(thread, ns, stored.parent, {}) if stored.parent else None,
                [(task, *write) for task, progress in halt.items() for write in _pending_writes(progress)],
            )


def _pending_writes(progress: Progress) -> Iterator[Write]:
    if progress.error:
        yield ERROR, progress.error
    if asked := [Interrupt(decode(each.value), each.id, response_schema=each.schema) for each in progress.questions]:
        yield INTERRUPT, asked
    yield from ((key, decode(tree)) for key, tree in progress.writes or ())
