"""Sets two branches side by side, and says where they first part. Generated ids and token counts do not count."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import zip_longest
from os.path import commonprefix
from typing import NamedTuple

from studio.runner.threads.tasks import names_of
from studio.runner.threads.thread import Step, Thread
from studio.values.children import children
from studio.values.messages import is_message
from studio.values.preview import preview
from studio.values.tags import MISSING, Tree, tag_of

_UUID = re.compile(r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}", re.IGNORECASE)
_OF_THE_CALL = frozenset({"id", "tool_call_id", "call_id", "response_metadata", "usage_metadata"})
# Within a message, these hold the user's own data, in which an `id` means something.
_DATA_FIELDS = frozenset({"args", "arguments", "input", "artifact"})
_LETTERS_OF_CONTEXT = 4

Pair = tuple[Step | None, Step | None]


class Side(NamedTuple):
    thread: Thread
    step: Step
    title: str


class Difference(NamedTuple):
    path: tuple[str | int, ...]
    left: Tree
    right: Tree
    """Either may be MISSING."""

    @property
    def place(self) -> str:
        return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in self.path).removeprefix(".")


@dataclass(frozen=True)
class Comparison:
    left: Side
    right: Side
    pairs: list[Pair]
    """One branch may be longer than the other."""

    @classmethod
    def of_steps(cls, left: Side, right: Side) -> "Comparison":
        return cls(left, right, [(left.step, right.step)])

    @classmethod
    def of_branches(cls, left: Side, right: Side) -> "Comparison":
        return cls(left, right, list(zip_longest(_line_to(left.step), _line_to(right.step))))

    def differs_at(self, index: int) -> bool:
        """Whether a pair ran other nodes or holds other values, given that none before it does."""
        left, right = self.pairs[index]
        if left is None or right is None or _nodes_of(left) != _nodes_of(right):
            return True
        return not (index and _change_alike(left, right)) and next(self.differences(index), None) is not None

    def differences(self, index: int) -> Iterator[Difference]:
        """Past the end of the shorter branch, the other is compared with how that one ended."""
        left, right = self.pairs[index]
        return differences(
            self.left.thread.values(left or self.left.step), self.right.thread.values(right or self.right.step)
        )


def differences(
    left: Tree, right: Tree, path: tuple[str | int, ...] = (), *, in_message: bool = False
) -> Iterator[Difference]:
    """The smallest parts that differ, in order."""
    if left is right:
        return
    ours, theirs = children(left), children(right)
    is_same_kind = _kind_of(left) == _kind_of(right)
    if is_same_kind and isinstance(ours, dict) and isinstance(theirs, dict):
        in_message = in_message or is_message(left)
        for key in (key for key in ours | theirs if not (in_message and key in _OF_THE_CALL)):
            parts = ours.get(key, MISSING), theirs.get(key, MISSING)
            yield from differences(*parts, (*path, key), in_message=in_message and key not in _DATA_FIELDS)
    elif is_same_kind and isinstance(ours, list) and isinstance(theirs, list):
        for index, items in enumerate(zip_longest(ours, theirs, fillvalue=MISSING)):
            yield from differences(*items, (*path, index), in_message=in_message)
    elif not is_same_kind or (left != right and _without_uuids(left) != _without_uuids(right)):
        yield Difference(path, left, right)


def excerpts(difference: Difference, limit: int) -> list[str]:
    """Both sides, a line each. Two texts are shown from just before where they part."""
    left, right = difference.left, difference.right
    if isinstance(left, str) and isinstance(right, str):
        start = len(commonprefix([left, right])) - _LETTERS_OF_CONTEXT  # noqa: RUF071 (these are not paths)
        if start > 1:
            left, right = f"…{left[start : start + limit]}", f"…{right[start : start + limit]}"
    return ["absent" if side is MISSING else preview(side, limit) for side in (left, right)]


def label_of(step: Step) -> str:
    """What made a step, in a word or two."""
    if step.checkpoint.source == "update":
        return "your edit"
    if step.checkpoint.source == "fork":
        return "replay" if step.parent and step.parent.outcome else "resumed"
    return _names(_nodes_of(step))


@lru_cache(maxsize=256)
def _names(nodes: tuple[str, ...]) -> str:
    """A long thread repeats a few steps thousands of times."""
    return names_of([(node,) for node in nodes]) or "input"


def _line_to(end: Step) -> list[Step]:
    """Leaves out what only holds an input or copies its parent, so that a replay lines up with its original."""
    line: list[Step] = []
    edit = None
    for step in end.lineage():
        # An edit takes the place of the step that it changed, for the same reason.
        if step.checkpoint.source == "update":
            edit = edit or step
        elif step.checkpoint.source == "loop":
            line.append(edit or step)
            edit = None
    return [*filter(None, [edit]), *reversed(line)] or [end]


def _nodes_of(step: Step) -> tuple[str, ...]:
    return tuple([result.node for result in step.checkpoint.results])


def _change_alike(left: Step, right: Step) -> bool:
    """After equal states, equal changes give equal states. That spares a pass over both at every step."""
    if left.ns or right.ns or not left.checkpoint.source == right.checkpoint.source == "loop":
        return False
    return left.id == right.id or next(differences(left.row.change, right.row.change), None) is None


def _kind_of(tree: Tree) -> object:
    return (tag, tree.get("class"), tree.get("shape")) if (tag := tag_of(tree)) else type(tree)


def _without_uuids(leaf: Tree) -> Tree:
    if isinstance(leaf, str):
        return _UUID.sub("\0", leaf)
    return None if tag_of(leaf) == "uuid" else leaf
