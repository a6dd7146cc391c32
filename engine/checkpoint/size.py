"""How large a value may be in the app's history, which the window has to hold and to read without stalling.

A size is near to the memory that the value takes once it is read back. What a value holds in several places counts in
each, since it is stored in each: fifty lists that each hold the next one twice would fill any disk.
"""

from __future__ import annotations

from ..errors import UnstorableValueError
from .records import Tree

LARGEST = 64_000_000
ITEM, CONTAINER = 16, 128


class TooLarge(UnstorableValueError):
    def __str__(self) -> str:
        return f"more than {LARGEST // 1_000_000} MB"


def size_of(tree: Tree, beside: int = 0) -> int:
    """Its size added to `beside`. Raises `TooLarge` as soon as that is too much."""
    size, waiting = beside, [tree]
    while waiting:
        part = waiting.pop()
        if type(part) is str:
            size += len(part)
        elif type(part) is dict:
            size += CONTAINER + ITEM * len(part) + sum(map(len, part))
            waiting += part.values()
        elif isinstance(part, (list, tuple)):
            size += CONTAINER + ITEM * len(part)
            waiting += part if size <= LARGEST else ()
        if size > LARGEST:
            raise TooLarge
    return size
