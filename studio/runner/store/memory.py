"""The long-term store, read and changed from outside any run. It needs no worker, and so runs no user code."""

import json
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from engine.checkpoint.history import History
from engine.checkpoint.records import created_at, new_checkpoint_id
from engine.checkpoint.store_log import OUTSIDE, UNEMBEDDED, StoreLog, StoreWrite, item_name, item_place
from engine.store.base.namespaces import InvalidNamespaceError, check_writable
from engine.worker.protocol.inquiries import BaseItem
from engine.worker.protocol.shape import NodePath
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
        self, thread: str = OUTSIDE, ns: str = "", checkpoint: str | None = None, base_items: Iterable[BaseItem] = ()
    ) -> list[Item]:
        """Newest first: what a run from that checkpoint would find or, with no thread, a run in a new one."""
        jump = self._log.jump_to(thread, ns, checkpoint) if checkpoint else None
        return _played(self._log.seen_by(thread, jump, with_vectors=False), base_items)

    def put(self, namespace: Namespace, key: str, value: Tree, *, ttl: float | None = None) -> str:
        """Returns what `undo` takes. The item is embedded when a worker next searches by meaning."""
        try:
            check_writable(namespace)
        except InvalidNamespaceError as error:
            raise WrongCall(str(error)) from None
        [write] = self._write([item_name(namespace, key)], json.dumps(value), ttl)
        return write

    def delete(self, items: Iterable[Item]) -> list[str]:
        return self._write((each.name for each in items), None, None)

    def undo(self, *writes: str) -> None:
        """Each branch has the item again as it had it before, by the same writer."""
        self._log.undo(writes)

    def revision(self, thread: str, ns: str, checkpoint: str | None) -> object:
        """Changes when `items` may have, other than by the deletion of a thread or by the passing of time."""
        jump = self._log.jump_to(thread, ns, checkpoint) if checkpoint else None
        return thread, self._log.newest(), jump and (jump.back_to, jump.is_fork)

    def _write(self, names: Iterable[str], text: str | None, ttl: float | None) -> list[str]:
        newest, dims = self._log.newest() or None, 0 if text is None else UNEMBEDDED
        writes = [StoreWrite(OUTSIDE, new_checkpoint_id(newest), "", "[]", name, text, dims, b"") for name in names]
        self._log.append(write.lasting(ttl) for write in writes)
        return [write.id for write in writes]


def _played(writes: Iterable[StoreWrite], base_items: Iterable[BaseItem]) -> list[Item]:
    items, now = {name: Item(*item_place(name), text, then, then) for name, text, then in base_items}, time.time()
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
