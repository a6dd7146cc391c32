"""Keeps a value that repeats part of the state, such as a `Send` that carries it, from being stored again.

That part is stored as `{"$": "quote", "path": [key, ...], "v": patch}`: what the state holds at that path, patched.
Quotes stand only in the routes and the writes of a stored checkpoint, never in a state.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import reduce
from operator import getitem
from typing import Any

from .differences import Patch, difference, patched, weight
from .encoder import Encoder
from .list_shadow import ListShadow
from .records import Tree
from .shadow import Shadow

_LIGHTEST_QUOTED = 200
_Path = list[str | int]


class QuotingEncoder(Encoder):
    """Quotes the very objects that the state holds, and so does not even encode them. The shadows must be current."""

    def __init__(self, shadows: Mapping[str, Shadow], *, describes: bool) -> None:
        super().__init__(describes=describes)
        self._paths: dict[int, _Path] = {}
        self._lists: list[tuple[_Path, ListShadow]] = []
        self._index(shadows, [])

    def _index(self, shadows: Mapping[str, Shadow], within: _Path) -> None:
        for key, shadow in shadows.items():
            path, tree = [*within, key], shadow.tree
            if _is_worth_quoting(tree):
                self._paths[id(shadow.value)] = path
            if shadow.parts:
                self._index(shadow.parts, path)
            elif shadow.items and type(tree) is list and tree:
                self._lists.append((path, shadow.items))
                if _is_worth_quoting(tree[-1]):
                    self._paths[id(shadow.value[-1])] = [*path, -1]

    def encode(self, value: Any) -> Tree:
        return self._quote(value) or super().encode(value)

    def _fields(self, fields: dict[str, Any], depth: int) -> dict[str, Tree]:
        return {name: self._quote(value) or self._encode(value, depth) for name, value in fields.items()}

    def _many_records(self, records: list[dict[Any, Any]], depth: int) -> None:
        """They are taken one by one, since any field may be a quote."""

    def _quote(self, value: Any) -> Tree:
        if path := self._paths.get(id(value)):
            return _quote(path, None)
        if type(value) is list and value:
            for path, items in self._lists:
                if items.holds(value[0]) or items.holds(value[-1]):
                    return _quote(path, items.patch_to(value))
        return None


def _is_worth_quoting(tree: Tree) -> bool:
    return len(tree) >= _LIGHTEST_QUOTED if type(tree) is str else type(tree) in (list, dict) and bool(tree)


def with_copies_quoted(tree: Tree, state: dict[str, Tree]) -> Tree:
    """Quotes each field that is much like the state's value of the same name, as a copy of that is."""
    if type(tree) is not dict or not state:
        return tree
    if "$" in tree:
        return {**tree, "v": with_copies_quoted(tree["v"], state)} if "class" in tree else tree
    patches = {key: small_patch(state[key], field) for key, field in tree.items() if key in state}
    return tree | {key: _quote([key], *patch) for key, patch in patches.items() if patch}


def small_patch(old: Tree, new: Tree) -> tuple[Patch] | None:
    """The patch from `old` to `new`, if it is much smaller than `new`. It is in a tuple because None is a patch too."""
    size = weight(new)
    if size < _LIGHTEST_QUOTED:
        return None
    patch = difference(old, new)
    return (patch,) if weight(patch) * 2 < size else None


def _quote(path: _Path, patch: Patch) -> Tree:
    return {"$": "quote", "path": path, "v": patch}


def unquoted(tree: Tree, state: dict[str, Tree]) -> Tree:
    if type(tree) is list:
        return [unquoted(item, state) for item in tree]
    if type(tree) is not dict:
        return tree
    if tree.get("$") == "quote":
        quoted = reduce(getitem, tree["path"], state)
        # The patch may bring in quotes of its own.
        return unquoted(patched(quoted, tree["v"]), state) if tree["v"] else quoted
    return {key: unquoted(value, state) for key, value in tree.items()}
