"""What a step changed, read from its stored patch, so that following a value does not rebuild each state.

`engine.checkpoint.differences` describes the format of a patch.
"""

from collections.abc import Iterator

from engine.checkpoint.differences import Patch, difference
from engine.checkpoint.records import Tree
from studio.runner.threads.thread import ROOT, Step, Thread


def changes_at(thread: Thread, step: Step) -> dict[str, Patch]:
    """A patch for each key that the step changed."""
    if step.row.whole and step.parent:
        return _by_key(difference(thread.values(step.parent), thread.values(step)))
    changes = _by_key(step.row.change)
    return _by_key(changes[ROOT]) or changes if ROOT in changes else changes


def index_before(patch: list[Tree], index: int) -> int | None:
    """Where an item stood before a list's patch, or None if the patch added or edited it."""
    for piece in patch[1:]:
        if piece[0] == "k":
            _, start, stop = piece
            if start + index < stop:
                return int(start + index)
            index -= stop - start
        else:
            index -= len(piece) - 1 if piece[0] == "a" else 1
            if index < 0:
                break
    return None


def items_kept(patch: Patch) -> int:
    """How many items at the start of a list stay where they were."""
    match patch:
        case ["[", ["k", 0, int(stop)], *_]:
            return stop
        case _:
            return 0


def supplies(write: Patch, index: int) -> bool:
    """A write to a list is stored as the ranges of the new list that it supplied."""
    pieces = write[1:] if write and write[0] == "[" else ()
    return any(piece[0] == "k" and piece[1] <= index < piece[2] for piece in pieces)


def added_by(patch: Patch) -> Iterator[Tree]:
    """The keys and values that a patch brings. Raises LookupError where only the patched value can tell."""
    match patch:
        case ["=", tree]:
            yield tree
        case ["a", *items]:
            yield items
        case ["e", _, inner]:
            yield from added_by(inner)
        case ["[", *pieces]:
            for piece in pieces:
                yield from added_by(piece)
        case ["{", fields, *_]:
            for name, inner in fields.items():
                yield name
                yield from added_by(inner)
        case [kind, *_] if kind != "k":
            raise LookupError(kind)


def _by_key(patch: Patch) -> dict[str, Patch]:
    if patch and patch[0] == "=" and isinstance(patch[1], dict):
        return {key: ["=", tree] for key, tree in patch[1].items()}
    return patch[1] if patch and patch[0] == "{" else {}
