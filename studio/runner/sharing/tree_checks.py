"""Checks values and patches from a file: that each is well formed, and that a small file cannot become a vast one."""

import math
from base64 import b64decode
from collections import Counter
from collections.abc import Iterator
from functools import reduce
from itertools import pairwise
from operator import getitem

from engine.checkpoint.differences import Patch, patched, shared_prefix, weight
from studio.runner.sharing.envelope import MOST_BYTES, InvalidContents
from studio.values.arrays import ARRAY_TAGS, array_items
from studio.values.tags import MISSING, OBJECT_TAGS, PAIR_TAGS, Tree

DEEPEST = 160
"""Levels of JSON in one value."""

_MOST_ITEMS_COPIED = 2_000_000_000
_LIST_TAGS = frozenset({"tuple", "set", "frozenset", "deque", "timedelta", "range"})
_TEXT_TAGS = frozenset({"int", "float", "bytes", "bytearray", "secret", "opaque"})


def check_value(tree: Tree, old: Tree = MISSING, depth: int = 0, quotes: list[Tree] | None = None) -> None:
    """What it shares with `old`, which is sound, is passed over. Quotes are allowed only if they can be collected."""
    if tree is old:
        return
    if depth > DEEPEST:
        raise InvalidContents(f"a value is nested more than {DEEPEST} levels deep")
    if type(tree) is list:
        for item in _new_items(tree, old):
            check_value(item, MISSING, depth + 1, quotes)
    elif type(tree) is dict:
        if quotes is not None and tree.get("$") == "quote":
            quotes.append(tree)
            return
        before = old if type(old) is dict else {}
        for key, item in tree.items():
            check_value(item, before.get(key, MISSING), depth + 1, quotes)
        if "$" in tree and not _is_well_tagged(tree):
            raise InvalidContents("a value does not fit its tag")
    elif type(tree) is float and not math.isfinite(tree):
        raise InvalidContents("a number is too large")


def _new_items(items: list[Tree], old: Tree) -> Iterator[Tree]:
    if type(old) is not list:
        return iter(items)
    start = shared_prefix(old, items)
    moved = set(map(id, old[start:]))
    return (item for item in items[start:] if id(item) not in moved)


def only_picks(patch: Patch) -> bool:
    """Such a patch holds no values of its own: it fits a scrubbed list too, and makes a sound list of a sound one."""
    return patch is None or (patch[0] == "[" and all(piece[0] == "k" for piece in patch[1:]))


def _is_well_tagged(tree: Tree) -> bool:
    tag, inner = tree["$"], tree["v"]
    if type(tag) is not str or tag in ("quote", "parts", "lines") or type(tree.get("class", "")) is not str:
        return False
    if tag in PAIR_TAGS:
        return type(inner) is list and all(type(pair) is list and len(pair) == 2 for pair in inner)
    if tag in OBJECT_TAGS or tag == "message":
        return type(inner) is dict and (tag != "message" or "$" not in inner)
    if tag in ARRAY_TAGS:
        return _is_array(tree)
    if tag in _TEXT_TAGS and type(inner) is not str:
        return False
    # Each of these raises where the text is not of its kind.
    if tag == "int":
        int(inner, 16)
    elif tag == "float":
        float(inner)
    elif tag in ("bytes", "bytearray"):
        b64decode(inner, validate=True)
    return type(inner) is list or tag not in _LIST_TAGS


def _is_array(tree: Tree) -> bool:
    shape, inner = tree["shape"], tree["v"]
    if type(shape) is not list or len(shape) > 64 or not all(type(size) is int and size >= 0 for size in shape):
        return False
    # An empty array may claim any number of rows, and each would be made.
    if type(inner) not in (str, list) or math.prod(filter(None, shape)) > max(len(inner), 100_000):
        return False
    items = array_items(tree | {"shape": [math.prod(shape)]})
    return items is None or len(items) == math.prod(shape)


class Patcher:
    """Applies untrusted patches, and refuses a file whose values would expand past a budget.

    A patch can add more than its own length only by using a part of the old value twice, so repeats are what is
    counted, along with the items copied, which bound the time.
    """

    def __init__(self) -> None:
        self._repeated = self._copied = 0

    def patched(self, tree: Tree, patch: Patch) -> Tree:
        if patch is not None:
            self._charge(tree, patch)
        return patched(tree, patch)

    def check_quoting(self, tree: Tree, state: Tree, most: int) -> None:
        """For a write or a payload, which may quote a state. No state is heavier than `most`."""
        quotes: list[Tree] = []
        check_value(tree, quotes=quotes)
        weighs, total = len(quotes) * (most + self._repeated) > 2 * MOST_BYTES, 0
        for quote in quotes:
            quoted = reduce(getitem, quote["path"], state)
            # A quote's patch may bring in more quotes, which join the list.
            check_value(self.patched(quoted, quote["v"]), quoted, quotes=quotes)
            weighs = weighs or len(quotes) * (most + self._repeated) > 2 * MOST_BYTES
            total += weight(quoted) if weighs else 0
            if total > MOST_BYTES:
                raise _too_large()

    def _charge(self, old: Tree, patch: Tree) -> None:
        match patch, old:
            case ["=", _], _:
                return
            case ["~", int(start), int(stop), str(), int(tail)], str() if min(start, stop, tail) >= 0:
                self._repeated += max(min(stop, len(old)) - start + tail - len(old), 0)
                self._copied += len(old) // 16
            case ["{", dict(changes), *_], dict():
                self._copied += 8 * len(old)
                for key, change in changes.items():
                    self._charge(old.get(key), change)
            case ["[", *pieces], list():
                self._charge_list(old, pieces)
            case _:
                raise InvalidContents("a patch does not fit the value that it changes")
        if self._repeated > MOST_BYTES or self._copied > _MOST_ITEMS_COPIED:
            raise _too_large()

    def _charge_list(self, old: list[Tree], pieces: list[Tree]) -> None:
        edges: Counter[int] = Counter()
        for piece in pieces:
            match piece:
                case ["k", int(start), int(stop)] if 0 <= start <= stop <= len(old):
                    edges.update({start: 1})
                    edges.update({stop: -1})
                    self._copied += stop - start
                case ["e", int(index), change] if 0 <= index < len(old):
                    edges.update({index: 1, index + 1: -1})
                    self._charge(old[index], change)
                case ["a", *_]:
                    pass
                case _:
                    raise InvalidContents("a patch does not fit the list that it changes")
        uses = 0
        for start, stop in pairwise(sorted(edges)):
            uses += edges[start]
            self._repeated += (uses - 1) * weight(old[start:stop]) if uses > 1 else 0


def _too_large() -> InvalidContents:
    return InvalidContents(f"its values would grow past {MOST_BYTES // 10**6} MB")
