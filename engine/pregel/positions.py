"""Finds a place in a thread's history: the checkpoint of a subgraph call on one branch, and how its step stood.

Branches share namespaces, because a fork keeps its tasks' ids. So the newest checkpoint in a namespace may be another
branch's. What ties one to a branch is its `parents`, or the note that its parent's task made of it.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from ..checkpoint.history import Halt, History
    from ..checkpoint.rows import Row

_PAGE = 16


def caller_of(row: Row) -> str:
    return row.checkpoint.caller or row.ns


def open_questions(halt: Halt) -> list[str]:
    return [question.id for each in halt.values() for question in each.questions if question.id not in each.answers]


class Scope(NamedTuple):
    """The checkpoints of one namespace, on all branches."""

    history: History
    thread: str
    ns: str

    def find(self, checkpoint_id: str | None = None) -> Row | None:
        return self.history.find(self.thread, self.ns, checkpoint_id)

    def is_latest(self, row: Row) -> bool:
        latest = self.find()
        return latest is not None and latest.checkpoint.id == row.checkpoint.id

    def outcome_of(self, row: Row) -> Row | None:
        """The checkpoint that the step after `row` led to, if that step has been taken."""
        return self.history.first_child(self.thread, self.ns, row.checkpoint.id, source="loop")

    def edits_the_past(self, row: Row) -> bool:
        edited = (
            self.find(row.checkpoint.parent) if row.checkpoint.source == "update" and row.checkpoint.parent else None
        )
        return edited is not None and (self.outcome_of(edited) is not None or self.edits_the_past(edited))

    def halts(self, row: Row) -> list[Halt]:
        return self.history.halts(self.thread, self.ns, row.checkpoint.id)

    def halt_at(self, row: Row, questions: Collection[str] = ()) -> Halt:
        """How the step after `row` stands. If it is long since finished: how it stood while the questions were open."""
        halts = self.halts(row)
        asking = [(halt, set(ids)) for halt in halts if (ids := open_questions(halt))]
        if asking and self.outcome_of(row):
            wanted = {name for _, ids in asking for name in ids if name in questions}
            return next((halt for halt, ids in reversed(asking) if wanted and wanted <= ids), asking[0][0])
        return halts[-1] if halts else {}

    def position(self, caller: str, parents: Mapping[str, str], noted: str | None) -> Row | None:
        """Where a call has come to, on the branch of `parents`. `noted` is where its parent's task last saw it."""
        # Trusted before the note, which a crash may have kept from being written.
        for age, row in enumerate(self._newest_first(since=max(parents.values()))):
            # An edit of the past stands for the call only until something else has been done.
            if (
                row.checkpoint.parents == parents
                and caller_of(row) == caller
                and not (age and self.edits_the_past(row))
            ):
                return row
        return self.with_edits(noted) if noted else None

    def position_before(self, caller: str, later: Row) -> Row | None:
        """Where a call had come to when the same task made the `later` checkpoint, in another call."""
        rows = [row for row in self._newest_first(before=later.checkpoint.id) if caller_of(row) == caller]
        on_its_branch = [row for row in rows if row.checkpoint.parents == later.checkpoint.parents]
        return next(iter(on_its_branch or rows), None)

    def with_edits(self, checkpoint_id: str | None) -> Row | None:
        """The checkpoint or, if the user has since edited it and nothing has run, the edit."""
        named = self.find(checkpoint_id) if checkpoint_id else None
        row = latest = self.find()
        while row and row.checkpoint.source == "update" and row.checkpoint.id != checkpoint_id:
            if named and row.checkpoint.parents != named.checkpoint.parents:
                break
            if row.checkpoint.parent == checkpoint_id:
                return latest
            row = self.find(row.checkpoint.parent) if row.checkpoint.parent else None
        return named

    def _newest_first(self, *, since: str = "", before: str | None = None) -> Iterator[Row]:
        while rows := self.history.page(self.thread, self.ns, _PAGE, before):
            yield from (row for row in rows if row.checkpoint.id > since)
            if (before := rows[-1].checkpoint.id) <= since:
                return
