"""The long-term store, read and changed from outside any run. It needs no worker, and so runs no user code."""

import json
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from engine.checkpoint.history import History
from engine.checkpoint.records import created_at, new_checkpoint_id
from engine.checkpoint.store_log import OUTSIDE, UNEMBEDDED, StoreLog, StoreWrite, item_name, item_place
from engine.store.base.namespaces import InvalidNamespaceError, check_writable
from engine.worker.protocol import LentItem
from engine.worker.shape import NodePath
from studio.errors import WrongCall
from studio.values.plain import plain
from studio.values.tags import Tree

Namespace = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Item:
    namespace: Namespace
    key: str
    text: str
    """The value, as tagged JSON."""
    created: float
    updated: float
    write: StoreWrite | None = None
    """None where the project's own store lends the item."""

    @property
    def name(self) -> str:
        return self.write.item if self.write else item_name(self.namespace, self.key)

    @property
    def expires(self) -> float | None:
        return self.write.expires if self.write else None

    @property
    def value(self) -> Tree:
        return json.loads(self.text)

    @property
    def thread(self) -> str | None:
        """The thread whose run wrote it."""
        return (self.write.thread or None) if self.write else None

    @property
    def node(self) -> NodePath:
        return tuple(json.loads(self.write.node)) if self.write else ()

    @property
    def checkpoint(self) -> str:
        """Where the task that wrote it started. Empty if no task did."""
        return self.write.origins.partition("/")[0] if self.write else ""

    def is_under(self, prefix: Namespace) -> bool:
        return self.namespace[: len(prefix)] == prefix

    def mentions(self, words: Sequence[str]) -> bool:
        """Whether each of the words, which are case-folded, is in its namespace, key or value."""
        text = " ".join([*self.namespace, self.key, *_texts_in(plain(self.value))]).casefold()
        return all(word in text for word in words)


class Memory:
    """What is put or deleted here belongs to no thread. Every later run sees it, on any branch, and so does a run that
    is under way, at its next use of the store.
    """

    def __init__(self, history: History) -> None:
        self._log = StoreLog(history)

    def items(
        self, thread: str = OUTSIDE, ns: str = "", checkpoint: str | None = None, lent: Iterable[LentItem] = ()
    ) -> list[Item]:
        """Newest first: what a run from that checkpoint would find or, with no thread, a run in a new one."""
        jump = self._log.jump_to(thread, ns, checkpoint) if checkpoint else None
        return _played(self._log.seen_by(thread, jump, with_vectors=False), lent)

    def get(self, namespace: Namespace, key: str) -> Item | None:
        writes = self._log.seen_by(OUTSIDE, item=item_name(namespace, key), with_vectors=False)
        return next(iter(_played(writes, ())), None)

    def put(
        self,
        namespace: Namespace,
        key: str,
        value: Tree,
        *,
        index: Literal[False] | list[str] | None = None,
        ttl: float | None = None,
    ) -> str:
        """Returns what `undo` takes. The item is embedded when a worker next searches by meaning."""
        try:
            check_writable(namespace)
        except InvalidNamespaceError as error:
            raise WrongCall(str(error)) from None
        vectors = (0, b"") if index is False else (UNEMBEDDED, json.dumps(index).encode())
        return self._append(self._write(namespace, key, json.dumps(value), *vectors).lasting(ttl))

    def delete(self, namespace: Namespace, key: str) -> str:
        return self._append(self._write(namespace, key, None, 0, b""))

    def delete_all(self, items: Iterable[Item]) -> list[str]:
        newest = self._log.newest() or None
        writes = [StoreWrite(OUTSIDE, new_checkpoint_id(newest), "", "[]", each.name, None, 0, b"") for each in items]
        self._log.append(writes)
        return [write.id for write in writes]

    def undo(self, *writes: str) -> None:
        """Each branch has the item again as it had it before, by the same writer."""
        self._log.undo(writes)

    def refresh(self, items: Iterable[Item]) -> None:
        """Starts the time to live of each again, as a node's read does."""
        self._log.prolong([each.write.lasting(each.write.ttl) for each in items if each.write and each.write.ttl])

    def revision(self, thread: str, ns: str, checkpoint: str | None) -> object:
        """Changes when `items` may have, other than by the deletion of a thread or by the passing of time."""
        jump = self._log.jump_to(thread, ns, checkpoint) if checkpoint else None
        return thread, self._log.newest(), jump and (jump.back_to, jump.is_fork)

    def _write(self, namespace: Namespace, key: str, text: str | None, dims: int, vectors: bytes) -> StoreWrite:
        id = new_checkpoint_id(self._log.newest() or None)
        return StoreWrite(OUTSIDE, id, "", "[]", item_name(namespace, key), text, dims, vectors)

    def _append(self, write: StoreWrite) -> str:
        self._log.append([write])
        return write.id


def _played(writes: Iterable[StoreWrite], lent: Iterable[LentItem]) -> list[Item]:
    items, now = {name: Item(*item_place(name), text, then, then) for name, text, then in lent}, time.time()
    for write in writes:
        before, then = items.pop(write.item, None), created_at(write.id)
        if write.value is not None and not write.is_over(now):
            items[write.item] = Item(
                *item_place(write.item), write.value, before.created if before else then, then, write
            )
    return list(reversed(items.values()))


def _texts_in(value: Tree) -> Iterable[str]:
    if isinstance(value, dict):
        return (text for key, item in value.items() for text in (key, *_texts_in(item)))
    if isinstance(value, list):
        return (text for item in value for text in _texts_in(item))
    return [value if isinstance(value, str) else json.dumps(value)]
