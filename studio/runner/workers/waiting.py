"""Waiting for a worker's next event."""

from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import TypeVar

Item = TypeVar("Item")


def next_in(queue: SimpleQueue[Item]) -> Item:
    """On Windows, Ctrl+C is not heard during a wait, but only between two."""
    while True:
        with suppress(Empty):
            return queue.get(timeout=0.2)
