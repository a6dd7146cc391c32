"""Spares a function the items that it has met lately, such as the earlier messages of a prompt that has grown."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence
from itertools import compress, count
from operator import is_not
from threading import Lock
from typing import Generic, TypeVar

from .records import Tree

LISTS_KEPT = 8
"""So many chats may take turns."""

Result = TypeVar("Result")


class Memo(Generic[Result]):
    """Maps `work` over lists of trees, but for each that a recent list held in the same place. Any thread may call it.

    It knows a tree by identity, since none is ever changed.
    """

    def __init__(self, work: Callable[[Tree], Result]) -> None:
        self._work, self._lock = work, Lock()
        self._recent: deque[tuple[list[Tree], list[Result]]] = deque(maxlen=LISTS_KEPT)

    def __call__(self, trees: list[Tree]) -> list[Result]:
        old, results = self._take_predecessor_of(trees)
        results = results[: len(trees)]
        for place in compress(count(), map(is_not, old, trees)):
            results[place] = self._work(trees[place])
        results += map(self._work, trees[len(old) :])
        with self._lock:
            self._recent.append((trees.copy(), results))
        return results

    def _take_predecessor_of(self, trees: list[Tree]) -> tuple[list[Tree], list[Result]]:
        with self._lock:
            for place, (old, results) in enumerate(self._recent):
                if is_predecessor(old, trees):
                    del self._recent[place]
                    return old, results
        return [], []


def is_predecessor(old: Sequence[object], new: Sequence[object]) -> bool:
    """A prompt changes at its ends: it is given another system message, and it grows."""
    middle = len(new) // 2
    return middle < min(len(old), len(new)) and old[middle] is new[middle]
