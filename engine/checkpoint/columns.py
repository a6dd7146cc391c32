"""Writes the long lists of a patch column by column, which is several times faster than JSON's item by item.

This is only how a row spells its change. A patch that has such lists is written `["#", patch, [path, column], ...]`,
where the list at each path goes on with that column's items. A column is one of:

    [item, ...]                           the items as they are
    "base64"                              floats, as little-endian doubles
    {"fields": {key: column}}             objects that have the same keys in the same order
    {"lengths": [n, ...], "of": column}   lists, end to end
"""

from __future__ import annotations

import struct
from binascii import a2b_base64, b2a_base64
from collections.abc import Iterable
from functools import reduce
from itertools import chain, islice, repeat
from operator import countOf, getitem, itemgetter
from typing import Any

from .records import Tree

MANY = 16
"""From this many items on, a few passes in C over all of them beat one in Python."""
_DEEPEST_COLUMN = 6
# Enough to reach a list in an object in a patched list. The search is in Python, and is made for every row.
_DEEPEST_SEARCH = 10


def with_columns(patch: Tree) -> Tree:
    found: list[Tree] = []
    rest = patch and _without_long_lists(patch, (), found)
    return ["#", rest, *found] if found else patch


def without_columns(stored: list[Any]) -> Tree:
    """The patch that a "#" spells. It fills in `stored`, which has just been parsed."""
    for path, column in stored[2:]:
        reduce(getitem, path, stored[1]).extend(_items_of(column, 0))
    return stored[1]


def share_keys(dicts: list[dict[str, Any]], names: list[str]) -> bool:
    """Whether all have the same keys in the same order. `names` are their keys, end to end."""
    # No dict has a key twice, so if the whole series is right, none has more keys than the first, nor fewer.
    return len(names) == len(dicts[0]) * len(dicts) and names == list(dicts[0]) * len(dicts)


def columns_of(dicts: list[dict[str, Any]]) -> dict[str, list[Any]]:
    """For dicts that share their keys."""
    return {key: list(map(itemgetter(key), dicts)) for key in dicts[0]}


def cut(items: list[Any], lengths: Iterable[int]) -> list[list[Any]]:
    return list(map(list, map(islice, repeat(iter(items)), lengths)))


def _without_long_lists(tree: Tree, path: tuple[str | int, ...], found: list[Tree]) -> Tree:
    if type(tree) is list and len(tree) >= MANY:
        # In a patch, added items follow an "a".
        start = int(tree[0] == "a")
        if type(column := _column(tree[start:], 0)) is not list:
            found.append([path, column])
            return tree[:start]
        return tree
    rest = tree
    if len(path) < _DEEPEST_SEARCH and len(tree) < 4 * MANY:
        for key, part in tree.items() if type(tree) is dict else enumerate(tree):
            if type(part) in (list, dict) and (left := _without_long_lists(part, (*path, key), found)) is not part:
                rest = tree.copy() if rest is tree else rest
                rest[key] = left
    return rest


def _column(items: list[Tree], depth: int) -> Tree:
    cls = type(items[0]) if items and depth < _DEEPEST_COLUMN else None
    if cls not in (float, list, dict) or countOf(map(type, items), cls) < len(items):
        return items
    if cls is float:
        return b2a_base64(struct.pack(f"<{len(items)}d", *items), newline=False).decode("ascii")
    if cls is list:
        return {"lengths": list(map(len, items)), "of": _column(list(chain.from_iterable(items)), depth + 1)}
    if items[0] and share_keys(items, list(chain.from_iterable(items))):
        return {"fields": {key: _column(each, depth + 1) for key, each in columns_of(items).items()}}
    return items


def _items_of(column: Tree, depth: int) -> list[Tree]:
    if type(column) is list:
        return column
    if depth >= _DEEPEST_COLUMN:
        raise ValueError("its columns are nested too deep")
    if type(column) is str:
        packed = a2b_base64(column)
        if len(packed) % 8:
            raise ValueError("a column ends within a number")
        return list(struct.unpack(f"<{len(packed) // 8}d", packed))
    if "fields" in column:
        columns = [_items_of(each, depth + 1) for each in column["fields"].values()]
        return list(map(dict, map(zip, repeat(column["fields"]), zip(*columns, strict=True))))
    lists = cut(_items_of(column["of"], depth + 1), column["lengths"])
    if list(map(len, lists)) != column["lengths"]:
        raise ValueError("a column is shorter than it says")
    return lists
