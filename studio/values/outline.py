"""The rows in which a state is shown, each made only when its parent is opened.

No row has more than a few dozen children. The rest of a long list, dict or text sits in a fold, which opens into
smaller folds, so a step costs about the same to show whatever the size of the state.

A row's path names it from one step to the next. A value's path leaves out folds, which shift as a list grows.
"""

from __future__ import annotations

import sys
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

from studio.values.arrays import ARRAY_TAGS
from studio.values.changes import Entries, Entry, Mark, align, mark
from studio.values.children import children, mentions
from studio.values.messages import is_conversation, is_message, role_of
from studio.values.preview import preview
from studio.values.tags import MISSING, Tree, payload, tag_of
from studio.wording import counted

RowPath: TypeAlias = tuple[Hashable, ...]

_PAGE = 25
_FOLDS_PER_FOLD = 20
_SHORT_TEXT = 20
_PIECE = 2000
_BINARY_TAGS = ARRAY_TAGS | {"bytes", "bytearray"}


@dataclass(frozen=True)
class Filter:
    folded_text: str = ""
    changes_only: bool = False

    def __bool__(self) -> bool:
        return bool(self.folded_text) or self.changes_only

    def admits(self, entry: Entry) -> bool:
        key, old, new = entry
        if self.changes_only and mark(old, new) is Mark.SAME:
            return False
        if not self.folded_text or self.names(key):
            return True
        return mentions(old if new is MISSING else new, self.folded_text)

    def names(self, key: str | int) -> bool:
        return isinstance(key, str) and self.folded_text in key.casefold()


class Row:
    """A line of the outline."""

    def __init__(self, parent: Row | None, path: RowPath) -> None:
        self.parent = parent
        self.path = path

    @cached_property
    def children(self) -> list[Row]:
        return []

    @cached_property
    def position(self) -> int:
        return self.parent.children.index(self) if self.parent else 0

    @property
    def expandable(self) -> bool:
        return False

    @property
    def mark(self) -> Mark:
        return Mark.SAME

    @property
    def label(self) -> str:
        return ""

    def summary(self, limit: int) -> str:
        raise NotImplementedError

    def leads_to(self, path: RowPath) -> bool:
        return path[: len(self.path)] == self.path

    def find(self, path: RowPath) -> Row | None:
        if path == self.path:
            return self
        return next((child.find(path) for child in self.children if child.leads_to(path)), None)


class ValueRow(Row):
    """A key, a field or an item, with its value at this step and at the one before."""

    def __init__(self, parent: Row | None, path: RowPath, entry: Entry, wanted: Filter) -> None:
        super().__init__(parent, path)
        self.key, self.old, self.new = entry
        self.value = self.old if self.new is MISSING else self.new
        self.wanted = replace(wanted, folded_text="") if wanted.names(self.key) else wanted

    @cached_property
    def text(self) -> str | None:
        """The value, where it is a text that one line may not hold."""
        inner = None if tag_of(self.value) in _BINARY_TAGS else payload(self.value)
        return inner if isinstance(inner, str) and (len(inner) > _SHORT_TEXT or "\n" in inner) else None

    @cached_property
    def expandable(self) -> bool:
        inner = payload(self.value)
        return self.text is not None or (isinstance(inner, dict | list) and bool(inner))

    @property
    def starts_open(self) -> bool:
        if self.wanted:
            return self.expandable and self.text is None and not is_message(self.value)
        return len(self.path) == 1 and is_conversation(self.value)

    @cached_property
    def growth(self) -> int:
        """How many items a list gained, where nothing else happened to it."""
        if self.old is self.new or not (self._is_list and isinstance(children(self.old), list)):
            return 0
        how, count = self._entries.summed_up()
        return count if how is Mark.ADDED else 0

    @cached_property
    def mark(self) -> Mark:
        return Mark.ADDED if self.growth else mark(self.old, self.new)

    @property
    def label(self) -> str:
        if isinstance(self.key, int):
            return f"{self.key} {role_of(self.value)}" if is_message(self.value) else str(self.key)
        return " ".join(self.key[:200].split()) or '""'

    def summary(self, limit: int) -> str:
        text = preview(self.value, limit)
        if self._is_list and self.value and (is_conversation(self.value) or "…" in text):
            return counted(len(payload(self.value)), "item")
        if self.mark is not Mark.CHANGED or children(self.value) is not None:
            return text
        room = limit - len(" → ")
        before = preview(self.old, max(room // 2, room - len(text)))
        return f"{before} → {preview(self.new, room - len(before))}"

    @cached_property
    def children(self) -> list[Row]:
        if self.text is not None:
            entries = Entries.of([(start, self.text, self.text) for start in range(0, len(self.text), _PIECE)])
        else:
            entries = Entries.of(list(filter(self.wanted.admits, self._entries))) if self.wanted else self._entries
        count = len(entries)
        if count <= 2 * self.page:
            return self.rows(self, entries)
        if self._is_list:
            # Lists grow at the end, so that is the part in sight. Whole pages keep the cut still for many steps.
            cut = (count - self.page // 2) // self.page * self.page
            return [FoldRow(self, self, entries.between(0, cut)), *self.rows(self, entries.between(cut, count))]
        return [*self.rows(self, entries.between(0, self.page)), FoldRow(self, self, entries.between(self.page, count))]

    @property
    def page(self) -> int:
        return _PAGE if self.text is None else 2

    def rows(self, parent: Row, entries: Entries) -> list[Row]:
        if self.text is not None:
            return [TextRow(parent, (*self.path, start), self.text, int(start)) for start, _, _ in entries]
        return [ValueRow(parent, (*self.path, _name(entry)), entry, self.wanted) for entry in entries]

    @cached_property
    def _entries(self) -> Entries:
        return align(self.old, self.new)

    @property
    def _is_list(self) -> bool:
        return isinstance(self.value, list) or tag_of(self.value) in ("tuple", "set", "frozenset", "deque")


class FoldRow(Row):
    """Stands for a run of its owner's children."""

    def __init__(self, parent: Row, owner: ValueRow, entries: Entries, span: range = range(sys.maxsize)) -> None:
        super().__init__(parent, (*owner.path, span))
        self.owner = owner
        self._entries = entries
        self._span = span
        self._first, self._last = (key for at in (0, len(entries) - 1) for key, _, _ in entries.between(at, at + 1))

    @property
    def expandable(self) -> bool:
        return True

    @cached_property
    def mark(self) -> Mark:
        return self._entries.summed_up()[0]

    @property
    def label(self) -> str:
        return f"{self._first}–{self._last}" if self.owner.text is None else f"from {self._first:,}"

    def summary(self, limit: int) -> str:
        if self.owner.text is None:
            return counted(len(self._entries), "item")
        rest = len(self.owner.text) - int(self._first)
        return counted(min(rest, len(self._entries) * _PIECE), "character")

    @cached_property
    def children(self) -> list[Row]:
        count, size = len(self._entries), self.owner.page
        if count <= size:
            return self.owner.rows(self, self._entries)
        while size * _FOLDS_PER_FOLD < count:
            size *= _FOLDS_PER_FOLD
        return [
            FoldRow(self, self.owner, self._entries.between(at, at + size), self._span[at : at + size])
            for at in range(0, count, size)
        ]

    def leads_to(self, path: RowPath) -> bool:
        if len(path) < len(self.path):
            return False
        name = path[len(self.owner.path)]
        if isinstance(name, range):
            return name[0] in self._span and name[-1] in self._span
        return name in map(_name, self._entries)


class TextRow(Row):
    """A piece of an opened text, to be shown wrapped."""

    def __init__(self, parent: Row, path: RowPath, whole: str, start: int) -> None:
        super().__init__(parent, path)
        self.value = whole
        self.text = whole[_break_near(whole, start) : _break_near(whole, start + _PIECE)].removesuffix("\n")

    def summary(self, limit: int) -> str:
        return self.text


def outline(values: dict[str, Tree], previous: dict[str, Tree] | None, wanted: Filter) -> ValueRow:
    """The root, whose children are the state's keys. With no previous state, nothing is marked."""
    return ValueRow(None, (), (0, values if previous is None else previous, values), wanted)


def _name(entry: Entry) -> Hashable:
    # A removed item shares its index with the one that took its place.
    key, _, new = entry
    return ~key if new is MISSING and isinstance(key, int) else key


def _break_near(text: str, position: int) -> int:
    """The nearest start of a line or word at or before the position."""
    if not 0 < position < len(text):
        return position
    start = position - _PIECE // 4
    return text.rfind("\n", start, position) + 1 or text.rfind(" ", start, position) + 1 or position
