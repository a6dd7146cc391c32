"""Takes trees apart, so that what many of them hold is stored once, under its digest.

A long list is cut wherever an item's digest ends in a certain way, and the list of the pieces is cut likewise, until it
is short. The cuts depend on the items and not on their places. So a prompt that has grown at its end, lost its start or
changed its system message shares all but a few pieces with the one before. A long text is a list of lines.
"""

from __future__ import annotations

import json
from collections.abc import Callable
from hashlib import blake2b
from typing import Any

from .records import Tree
from .rows import to_json

_LONGEST_LIST, _LONGEST_TEXT, _LARGEST_ITEM = 8, 1_000, 4_000
_CUTS = "01"


def take_apart(tree: Tree, parts: dict[str, str]) -> Tree:
    """What is left of the tree. Its parts are put in `parts` as JSON, by digest."""
    cls = type(tree)
    if cls is dict:
        return {name: take_apart(value, parts) for name, value in tree.items()}
    if cls is str and len(tree) > _LONGEST_TEXT:
        return {"$": "lines", "v": _pieces([_put(to_json([line]), parts) for line in _passages(tree)], parts)}
    if cls is list and tree and type(tree[0]) in (dict, list, str):
        return {"$": "parts", "v": _pieces([_put_item(item, parts) for item in tree], parts)}
    return tree


def put_together(tree: Tree, read: Callable[[str], str]) -> Tree:
    """`read` gives a part's JSON from its digest."""
    if type(tree) is list:
        return [put_together(item, read) for item in tree] if tree and type(tree[0]) is not float else tree
    if type(tree) is not dict:
        return tree
    if tree.get("$") not in ("parts", "lines"):
        return {name: put_together(value, read) for name, value in tree.items()}
    items: list[Any] = [item for digest in tree["v"] for item in put_together(json.loads(read(digest)), read)]
    return items if tree["$"] == "parts" else "".join(items)


class Rewriter:
    """Changes trees that were taken apart. An item that many of their lists share is changed once."""

    def __init__(self, read: Callable[[str], str], change: Callable[[Tree], Tree]) -> None:
        self._read, self._change = read, change
        self._digests: dict[str, str] = {}
        self.made: dict[str, str] = {}
        """The parts of the results."""

    def rewritten(self, tree: Tree) -> Tree:
        if type(tree) is dict and tree.get("$") == "parts":
            return {"$": "parts", "v": [self._part(digest) for digest in tree["v"]]}
        return take_apart(self._change(put_together(tree, self._read)), self.made)

    def _part(self, digest: str) -> str:
        if digest not in self._digests:
            part = json.loads(self._read(digest))
            if type(part) is dict:
                self._digests[digest] = _put(to_json(self.rewritten(part)), self.made)
            else:
                self._digests[digest] = _put_item(self._change(put_together(part[0], self._read)), self.made)
        return self._digests[digest]


def _put_item(item: Tree, parts: dict[str, str]) -> str:
    text = to_json([item])
    return _put(text if len(text) <= _LARGEST_ITEM else to_json([take_apart(item, parts)]), parts)


def _put(text: str, parts: dict[str, str]) -> str:
    digest = blake2b(text.encode("utf-8", "surrogatepass"), digest_size=10).hexdigest()
    parts[digest] = text
    return digest


def _passages(text: str) -> list[str]:
    """Several lines to each, since a line alone is often shorter than its digest."""
    passages, lines = [], []
    for line in text.splitlines(keepends=True):
        lines.append(line)
        if len(line) % 7 == 0 or len(lines) == 32:
            passages.append("".join(lines))
            lines = []
    return [*passages, "".join(lines)]


def _pieces(digests: list[str], parts: dict[str, str]) -> list[str]:
    while len(digests) > _LONGEST_LIST:
        pieces: list[list[str]] = [[]]
        for digest in digests:
            pieces[-1].append(digest)
            if (digest[-1] in _CUTS and len(pieces[-1]) > 1) or len(pieces[-1]) == 4 * _LONGEST_LIST:
                pieces.append([])
        digests = [_put(to_json({"$": "parts", "v": piece}), parts) for piece in pieces if piece]
    return digests
