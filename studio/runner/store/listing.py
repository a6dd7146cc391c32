"""Lists the store for a front: the items that match, and how many each namespace holds."""

import math
import time
from collections import Counter
from dataclasses import dataclass, field

from engine.worker.protocol.inquiries import BaseItem
from studio.runner.history.catalogue import Catalogue
from studio.runner.store.memory import Item, Memory, Namespace


@dataclass(frozen=True)
class Standpoint:
    """From where the store is seen. With no thread, it is as a new one would find it."""

    thread: str = ""
    ns: str = ""
    checkpoint: str | None = None


@dataclass(frozen=True)
class Query:
    standpoint: Standpoint
    base_items: tuple[BaseItem, ...] = ()
    prefix: Namespace = ()
    words: tuple[str, ...] = ()
    ranking: tuple[str, ...] | None = None
    """The names of the items that a search by meaning found, best first."""


@dataclass(frozen=True)
class Listing:
    items: dict[str, Item] = field(default_factory=dict)
    """All that are in sight, by name."""
    rows: list[Item] = field(default_factory=list)
    namespaces: dict[Namespace, list[tuple[str, int]]] = field(default_factory=dict)
    """The labels under each prefix, in order, each with the number of its items that have the words."""


class Lister:
    """Has a connection of its own, so that a large store can be read on another thread than the front's."""

    def __init__(self, history: str) -> None:
        self._catalogue = Catalogue(history)
        self._memory = Memory(self._catalogue.history)
        self._items: dict[str, Item] = {}
        self._revision: object = None
        self._next_expiry = math.inf
        self._query: Query | None = None

    def close(self) -> None:
        self._catalogue.close()

    def news(self, query: Query) -> Listing | None:
        """None if the last listing still holds."""
        at = query.standpoint
        revision = self._memory.revision(at.thread, at.ns, at.checkpoint), self._catalogue.revision(), query.base_items
        if revision != self._revision or self._next_expiry <= time.time():
            items = self._memory.items(at.thread, at.ns, at.checkpoint, query.base_items)
            self._items, self._revision = {each.name: each for each in items}, revision
            self._next_expiry = min((each.expires or math.inf for each in items), default=math.inf)
        elif query == self._query:
            return None
        self._query = query
        matches = [each for each in self._items.values() if not query.words or each.mentions(query.words)]
        ranked = matches if query.ranking is None else filter(None, map(self._items.get, query.ranking))
        return Listing(self._items, [each for each in ranked if each.is_under(query.prefix)], _tree_of(matches))


def _tree_of(items: list[Item]) -> dict[Namespace, list[tuple[str, int]]]:
    counts: dict[Namespace, Counter[str]] = {}
    for namespace, count in Counter(each.namespace for each in items).items():
        for depth, label in enumerate(namespace):
            counts.setdefault(namespace[:depth], Counter())[label] += count
    return {prefix: sorted(labels.items()) for prefix, labels in counts.items()}
