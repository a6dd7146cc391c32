"""Patches between trees of tagged JSON.

A patch is a list whose first item says what it does:

    ["=", tree]                          replace
    ["~", start, stop, text, tail]       build a string: a slice of the old one, new text, then its last `tail` letters
    ["{", {key: patch}, removed, order]  change a dict; `order` is given only where the keys moved
    ["[", piece, ...]                    build a list from pieces:
        ["k", start, stop]                   keep a run of old items
        ["a", item, ...]                     add new items
        ["e", index, patch]                  edit an old item

`None` is the patch that changes nothing.
"""

from __future__ import annotations

import marshal
from bisect import bisect
from collections.abc import Iterable
from itertools import compress, count, repeat
from operator import is_, is_not, length_hint
from typing import Any, TypeAlias

from ..constants import MISSING
from .records import Tree

Patch: TypeAlias = "list[Any] | None"

_SHORTEST_SHARED_TEXT, _LONGEST_WORD = 64, 256
_MOST_PIECES_UNWEIGHED = 8
# After so many items in a row that are unlike the old ones in their places, only heavy items are still compared.
_MOST_MISSES, _HEAVY = 8, 500
_SAMPLED, _SHORTEST_SAMPLED = 4, 8
# A patch nests twice as deep as its tree, and would run into Python's recursion limit before the tree did.
_DEEPEST_PATCH = 40
# Marshal's output is never stored or loaded. It serves as a fingerprint which, unlike `==`, tells 1 from True and sees
# the order of keys. Later versions of it depend on which parts are shared.
_MARSHAL_VERSION = 2


def weight(tree: Tree) -> int:
    """Roughly the length of a tree's JSON, at a fraction of the cost of writing it."""
    return len(_fingerprint(tree))


def _fingerprint(tree: Tree) -> bytes:
    return marshal.dumps(tree, _MARSHAL_VERSION)


def difference(old: Tree, new: Tree, depth: int = 0) -> Patch:
    if old is new:
        return None
    kind = type(new)
    if kind is not type(old):
        return ["=", new]
    if depth > _DEEPEST_PATCH:
        return None if _fingerprint(old) == _fingerprint(new) else ["=", new]
    if kind is dict:
        return _dict_difference(old, new, depth + 1)
    if kind is list:
        return _list_difference(old, new, depth + 1)
    if old == new and (kind is not float or repr(old) == repr(new)):
        return None
    if kind is str and min(len(old), len(new)) >= _SHORTEST_SHARED_TEXT:
        return _text_difference(old, new)
    return ["=", new]


def _text_difference(old: str, new: str) -> Patch:
    if new.startswith(old):
        return ["~", 0, len(old), new[len(old) :], 0]
    # A window that has slid on starts somewhere inside the old text.
    start = max(old.find(new[:_SHORTEST_SHARED_TEXT]), 0)
    half = _SHORTEST_SHARED_TEXT // 2
    if not (old.startswith(new[:half], start) or old.endswith(new[-half:])):
        return ["=", new]
    head = _common_words(old[start:], new)
    tail = _common_words(old[::-1], new[head:][::-1])
    if head + tail < _SHORTEST_SHARED_TEXT:
        return ["=", new]
    return ["~", start, start + head, new[head : len(new) - tail], tail]


def _common_words(one: str, other: str) -> int:
    """How far two texts begin alike. A word is not split, since half of a key would escape its mask."""
    length = bisect(range(1, len(other) + 1), False, key=lambda length: not one.startswith(other[:length]))
    return max(other.rfind(" ", 0, length) + 1, length - _LONGEST_WORD)


def _dict_difference(old: dict[str, Tree], new: dict[str, Tree], depth: int) -> Patch:
    keys = list(new)
    if keys[: len(old)] == list(old):
        changed = [*compress(old, map(is_not, old.values(), new.values())), *keys[len(old) :]]
        changes = _changes(old, new, changed, depth)
        return ["{", changes] if changes else None
    removed = [key for key in old if key not in new]
    kept = [key for key in old if key in new]
    patch = ["{", _changes(old, new, keys, depth), removed]
    return patch if keys[: len(kept)] == kept else [*patch, keys]


def _changes(old: dict[str, Tree], new: dict[str, Tree], keys: list[str], depth: int) -> dict[str, Patch]:
    return {key: patch for key in keys if (patch := difference(old.get(key, MISSING), new[key], depth))}


def _list_difference(old: list[Tree], new: list[Tree], depth: int) -> Patch:
    shared = shared_prefix(old, new)
    replaced, replacing = old[shared:], new[shared : len(old)]
    if replaced == replacing and _fingerprint(replaced) == _fingerprint(replacing):
        return None if len(new) == len(old) else extension(old, new)
    if not shared and _are_unrelated(old, new, depth):
        return ["=", new]
    ending = shared_prefix(old[shared:][::-1], new[shared:][::-1])
    patch = _rearrangement(old[: len(old) - ending], new[: len(new) - ending], shared, depth)
    if ending:
        keep(patch, len(old) - ending, ending)
    is_wasteful = len(patch) > _MOST_PIECES_UNWEIGHED and weight(patch) > weight(new)
    return ["=", new] if is_wasteful else patch


def _are_unrelated(old: list[Tree], new: list[Tree], depth: int) -> bool:
    """Whether the lists have too little in common for a patch. It samples them; a wrong answer costs only space."""
    shortest = min(len(old), len(new))
    if shortest < _SHORTEST_SAMPLED or seem_to_share_items(old, new):
        return False
    places = [shortest * (2 * part + 1) // (2 * _SAMPLED) for part in range(_SAMPLED)]
    whole, marks = _fingerprint(old), [_fingerprint(new[place]) for place in places]
    # A sample that is lighter than the rest has missed what would be most worth keeping.
    if any(mark in whole for mark in marks) or len(whole) * len(marks) > 2 * len(old) * sum(map(len, marks)):
        return False
    return weight(difference(old[places[1]], new[places[1]], depth)) * 2 >= len(marks[1])


def seem_to_share_items(old: list[Any], new: list[Any]) -> bool:
    """Whether both start or end with the very same object, or `old` holds the one in the middle of `new`."""
    middle = new[len(new) // 2]
    return old[0] is new[0] or old[-1] is new[-1] or (type(middle) is not float and any(map(is_, old, repeat(middle))))


def extension(old: list[Tree], new: list[Tree]) -> list[Any]:
    """The patch to a list that is known to be the old one and more."""
    added = ["a", *new[len(old) :]]
    return ["[", ["k", 0, len(old)], added] if old else ["[", added]


def _rearrangement(old: list[Tree], new: list[Tree], shared: int, depth: int) -> list[Any]:
    """Each new item is taken for the next old one, another old one, an edit of the next old one, or an addition."""
    old_marks, new_marks = _marks(old[shared:], new[shared:])
    patch: list[Any] = ["[", ["k", 0, shared]] if shared else ["["]
    places = dict(zip(reversed(old_marks), count(len(old) - 1, -1)))
    following, misses = shared, 0
    for item, mark in zip(new[shared:], new_marks, strict=True):
        if mark in places:
            if following >= len(old) or old_marks[following - shared] != mark:
                following = places[mark]
            keep(patch, following)
            misses = 0
        elif following < len(old) and (misses < _MOST_MISSES or len(mark) > _HEAVY):
            edit = difference(old[following], item, depth)
            if edit and edit[0] != "=":
                patch.append(["e", following, edit])
            else:
                add(patch, item)
            misses = 0 if edit and weight(edit) * 2 < len(mark) else misses + 1
        else:
            add(patch, item)
        following += 1
    return patch


def _marks(old: list[Tree], new: list[Tree]) -> list[list[Any]]:
    """What tells the items of each list apart: its address for an object that both hold, or else its fingerprint."""
    in_both = set(map(id, old)).intersection(map(id, new))
    return [[id(item) if id(item) in in_both else _fingerprint(item) for item in items] for items in (old, new)]


def shared_prefix(old: list[Tree], new: list[Tree]) -> int:
    """How many items at the start of both lists are the very same objects."""
    rest = iter(old)
    # The iterator knows where it stopped. Counting along the way would cost as much as comparing.
    return len(old) - length_hint(rest) - 1 if any(map(is_not, rest, new)) else min(len(old), len(new))


def keep(patch: list[Any], start: int, length: int = 1) -> None:
    last = patch[-1]
    if last[0] == "k" and last[2] == start:
        last[2] += length
    else:
        patch.append(["k", start, start + length])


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
    if action == "~":
        _, start, stop, text, tail = patch
        return "".join([tree[start:stop], text, tree[len(tree) - tail :]])
    owned = ours.pop(id(tree), None) is not None
    result: Tree
    if action == "{":
        result = tree if owned else {**tree}
        for key, change in patch[1].items():
            result[key] = _apply(result.get(key), change, ours)
        for key in patch[2] if len(patch) > 2 else ():
            del result[key]
        if len(patch) > 3:
            result = {key: result[key] for key in patch[3]}
    elif action != "[":
        raise ValueError(f"no patch starts with {action!r}")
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
        if piece[2] > len(old):
            raise IndexError(f"the list has no item {piece[2] - 1}")
        return old[piece[1] : piece[2]]
    return piece[1:] if piece[0] == "a" else [patched(old[piece[1]], piece[2])]
