"""Reads the numbers in a stored NumPy value, without NumPy."""

import math
import struct
from base64 import b64decode

from studio.values.tags import Tree

ARRAY_TAGS = frozenset({"ndarray", "numpy"})

_STRUCT_CODES = {
    "i1": "b", "i2": "h", "i4": "i", "i8": "q",
    "u1": "B", "u2": "H", "u4": "I", "u8": "Q",
    "b1": "?", "f2": "e", "f4": "f", "f8": "d",
}  # fmt: skip


def array_items(tree: Tree) -> Tree:
    """The array as a tree of nested lists. None where its items are not ordinary numbers or Python objects."""
    dtype, items = str(tree["dtype"]), tree["v"]
    if isinstance(items, str):
        if dtype[1:] not in _STRUCT_CODES:
            return None
        layout = (">" if dtype.startswith(">") else "<") + _STRUCT_CODES[dtype[1:]]
        numbers = struct.iter_unpack(layout, b64decode(items))
        items = [number if math.isfinite(number) else {"$": "float", "v": repr(number)} for (number,) in numbers]
    return _nest(items, tree["shape"])


def _nest(items: list[Tree], shape: list[int]) -> Tree:
    if len(shape) < 2:
        return items if shape else items[0]
    size = math.prod(shape[1:])
    return [_nest(items[row * size : (row + 1) * size], shape[1:]) for row in range(shape[0])]
