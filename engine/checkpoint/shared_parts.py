"""Takes trees apart, so that what many of them hold is stored once, under its digest.

A long list is cut wherever an item's digest ends in a certain way, and the list of the pieces is cut likewise, until it
is short. The cuts depend on the items and not on their places. So a prompt that has grown at its end, lost its start or
changed its system message shares all but a few pieces with the one before. A long text is a list of lines.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from functools import lru_cache, partial
from hashlib import blake2b
from itertools import chain

from .memo import Memo
from .records import Tree
from .rows import to_json

_LONGEST_LIST, _LONGEST_TEXT, _LARGEST_ITEM = 8, 1_000, 4_000
_PARTS_KEPT = 4_096
_DIGEST = re.compile(".{20}")
# From 2 to 32 digests, up to one that ends in 0 or 1.
_PIECE = re.compile(".{20}(?:.{19}[^01]){0,30}(?:.{20})?")


def take_apart(tree: Tree, parts: dict[str, str]) -> Tree:
    """What is left of the tree. Its parts are put in `parts` as JSON, by digest."""
    cls = type(tree)
    if cls is dict:
        return {name: take_apart(value, parts) for name, value in tree.items()}
    if cls is str and len(tree) > _LONGEST_TEXT:
        return {"$": "lines", "v": _pieces([_put(to_json([line]), parts) for line in _passages(tree)], parts)}
    if _is_worth_sharing(tree):
        return {"$": "parts", "v": _pieces([_put_item(item, parts) for item in tree], parts)}
    return tree


class PromptSplitter:
    """Takes apart one prompt after another, and spends time only on the messages that are new."""

    def __init__(self) -> None:
        self.parts: dict[str, str] = {}
        """A part is put here at least once. Empty it only when they have been stored."""
        self._digests_of = Memo(partial(_put_item, parts=self.parts))
        self._put_piece = lru_cache(_PARTS_KEPT)(partial(_put_piece, parts=self.parts))

    def take_apart(self, tree: Tree) -> Tree:
        if _is_worth_sharing(tree):
            return {"$": "parts", "v": _cut(self._digests_of(tree), self._put_piece)}
        return take_apart(tree, self.parts)


def put_together(tree: Tree, read: Callable[[str], str]) -> Tree:
    """`read` gives a part's JSON from its digest."""
    return _assembled(tree, lambda digest: put_together(json.loads(read(digest)), read))


def assembler(read: Callable[[str], str]) -> Callable[[Tree], Tree]:
    """`put_together` for one prompt after another. A message that they share is read once, and is one object in all."""

    @lru_cache(_PARTS_KEPT)
    def items_in(digest: str) -> Tree:
        return _assembled(json.loads(read(digest)), items_in)

    return partial(_assembled, items_in=items_in)


def _assembled(tree: Tree, items_in: Callable[[str], Tree]) -> Tree:
    if type(tree) is list:
        return [_assembled(item, items_in) for item in tree] if tree and type(tree[0]) is not float else tree
    if type(tree) is not dict:
        return tree
    if tree.get("$") not in ("parts", "lines"):
        return {name: _assembled(value, items_in) for name, value in tree.items()}
    items = list(chain.from_iterable(map(items_in, tree["v"])))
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


def _is_worth_sharing(tree: Tree) -> bool:
    return type(tree) is list and bool(tree) and type(tree[0]) in (dict, list, str)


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
    return _cut(digests, partial(_put_piece, parts=parts))


def _cut(digests: list[str], put_piece: Callable[[str], str]) -> list[str]:
    while len(digests) > _LONGEST_LIST:
        digests = list(map(put_piece, _PIECE.findall("".join(digests))))
    return digests


def _put_piece(digests: str, parts: dict[str, str]) -> str:
    return _put(to_json({"$": "parts", "v": _DIGEST.findall(digests)}), parts)
