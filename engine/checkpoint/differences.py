"""Patches between trees of tagged JSON.

A patch is a list whose first item says what it does:

    ["=", tree]                          replace
    ["+", text]                          extend a string
    ["{", {key: patch}, removed, order]  change a dict; `order` is given only where the keys moved
    ["[", piece, ...]                    build a list from pieces:
        ["k", start, stop]                   keep a run of old items
        ["a", item, ...]                     add new items
        ["e", index, patch]                  edit an old item

`None` is the patch that changes nothing.
"""

from __future__ import annotations

from collections.abc import Iterable
from itertools import compress, count
from operator import is_not
from typing import Any, TypeAlias

from .records import Tree

Patch: TypeAlias = "list[Any] | None"

_SHORTEST_EXTENDED_TEXT = 32


def difference(old: Tree, new: Tree) -> Patch:
    if old is new:
        return None
    kind = type(new)
    if kind is not type(old):
        return ["=", new]
    if kind is dict:
        return _dict_difference(old, new)
    if kind is list:
        return _list_difference(old, new)
    if old == new and (kind is not float or repr(old) == repr(new)):
        return None
    if kind is str and len(old) >= _SHORTEST_EXTENDED_TEXT and new.startswith(old):
        return ["+", new[len(old) :]]
    return ["=", new]


def _dict_difference(old: dict[str, Tree], new: dict[str, Tree]) -> Patch:
    changes = {}
    for key, value in new.items():
        if patch := difference(old[key], value) if key in old else ["=", value]:
            changes[key] = patch
    keys = list(new)
    if keys[: len(old)] == list(old):
        return ["{", changes] if changes else None
    removed = [key for key in old if key not in new]
    kept = [key for key in old if key in new]
    return ["{", changes, removed] if keys[: len(kept)] == kept else ["{", changes, removed, keys]


def _list_difference(old: list[Tree], new: list[Tree]) -> Patch:
    shared = shared_prefix(old, new)
    patch: list[Any] = ["[", ["k", 0, shared]] if shared else ["["]
    moved = {id(old[index]): index for index in range(len(old) - 1, shared - 1, -1)}
    aligned = shared
    for item in new[shared:]:
        edit = difference(old[aligned], item) if aligned < len(old) else ["="]
        if edit is None:
            keep(patch, aligned)
        elif id(item) in moved:
            aligned = moved[id(item)]
            keep(patch, aligned)
        elif edit[0] == "=":
            add(patch, item)
        else:
            patch.append(["e", aligned, edit])
        aligned += 1
    unchanged = len(old) == len(new) and (not new or patch[1:] == [["k", 0, len(new)]])
    return None if unchanged else patch


def shared_prefix(old: list[Tree], new: list[Tree]) -> int:
    """How many items at the start of both lists are the very same objects."""
    return next(compress(count(), map(is_not, old, new)), min(len(old), len(new)))


def keep(patch: list[Any], index: int) -> None:
    last = patch[-1]
    if last[0] == "k" and last[2] == index:
        last[2] += 1
    else:
        patch.append(["k", index, index + 1])


def add(patch: list[Any], item: Tree) -> None:
    if patch[-1][0] == "a":
        patch[-1].append(item)
    else:
        patch.append(["a", item])


def patched(tree: Tree, *patches: Patch) -> Tree:
    """The tree after the patches. `tree` is left as it was, and shares its unchanged parts with the result."""
    # Containers made here may be changed in place by the next patch, which keeps a long replay linear.
    ours: dict[int, Tree] = {}
    for patch in patches:
        if patch is not None:
            tree = _apply(tree, patch, ours)
    return tree


def _apply(tree: Tree, patch: list[Any], ours: dict[int, Tree]) -> Tree:
    action = patch[0]
    if action == "=":
        return patch[1]
    if action == "+":
        return tree + patch[1]
    owned = ours.pop(id(tree), None) is not None
    result: Tree
    if action == "{":
        result = tree if owned else dict(tree)
        for key, change in patch[1].items():
            result[key] = _apply(result.get(key), change, ours)
        for key in patch[2] if len(patch) > 2 else ():
            del result[key]
        if len(patch) > 3:
            result = {key: result[key] for key in patch[3]}
    elif owned and len(patch) == 3 and patch[1] == ["k", 0, len(tree)] and patch[2][0] == "a":
        result = tree
        result += patch[2][1:]
    else:
        result = []
        for piece in patch[1:]:
            result += _items(tree, piece)
    ours[id(result)] = result
    return result


def _items(old: list[Tree], piece: list[Any]) -> Iterable[Tree]:
    if piece[0] == "k":
        return old[piece[1] : piece[2]]
    return piece[1:] if piece[0] == "a" else [patched(old[piece[1]], piece[2])]
