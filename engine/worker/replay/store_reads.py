"""Which of the store's items a play depended on, so that a saved test need hold no others."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from ...store.base import GetOp, ListNamespacesOp, Op, SearchOp
from ..transcripts.transcript import Transcript

Names = tuple[str, ...]


class StoreReads:
    def __init__(self) -> None:
        self._items: set[Names] = set()
        self._listed: set[Names] = set()
        self._paged: set[Names] = set()
        """Namespaces that were read from an offset. What was skipped decided what came."""

    def note(self, ops: Sequence[Op], results: Sequence[Any]) -> None:
        for op, result in zip(ops, results, strict=True):
            if isinstance(op, GetOp):
                self._items.add((*op.namespace, op.key))
            elif isinstance(op, SearchOp):
                self._items.update((*item.namespace, item.key) for item in result)
                self._paged.update([tuple(op.namespace_prefix)] if op.offset else ())
            elif isinstance(op, ListNamespacesOp):
                self._listed.update(map(tuple, result))
                self._paged.update([()] if op.offset else ())

    def unread_in(self, transcript: Transcript) -> list[Names]:
        """One item is enough to have a namespace listed."""
        last = {tuple(item.place): item.value for step in transcript.steps for item in step.store}
        unread, unlisted = [], set(self._listed)
        for place, value in last.items():
            stands_for = unlisted.intersection(_prefixes(place))
            if value is not None:
                unlisted -= stands_for
            if not (stands_for or place in self._items or self._paged.intersection(_prefixes(place))):
                unread.append(place)
        return unread


def _prefixes(place: Names) -> Iterable[Names]:
    return (place[:length] for length in range(len(place)))
