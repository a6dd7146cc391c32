"""One run's access to its thread: it loads checkpoints as live values, and saves new ones as rows.

The journal stands at a head, the checkpoint that it last loaded or saved. `save` encodes the state, and appends the
patch from the head's tree to the new one, or the whole tree once the chain of patches is long (see `head`). `note`
saves the progress of tasks in a step that is not committed yet.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from ..constants import MISSING
from ..database import Statement
from ..errors import HistoryError, UnknownCheckpointError, UnstorableValueError
from .decoder import decode
from .differences import Patch, difference
from .head import Head
from .history import AppendCursor, Halt, History
from .progress import live_routes
from .quotes import small_patch
from .record_encoder import RecordEncoder, any_of, refusal
from .records import Checkpoint, Result, Tree, advance_clock_past
from .rows import Row, checkpoint_text, pack
from .shadow import Shadow, changes_at
from .size import LARGEST, TooLarge, size_of
from .states import FROM_ENCLOSING, States


class Journal:
    name_question: Callable[[str, int], str] | None = None
    """Set where the format says what id a question has, given its task's namespace and its place."""

    def __init__(
        self,
        history: History,
        thread: str,
        ns: str,
        *,
        describes: bool = False,
        untracked: Collection[str] = (),
        outer: Journal | None = None,
    ) -> None:
        self.history, self.thread, self.ns = history, thread, ns
        self._describes, self._outer = describes, outer
        self._encoder = RecordEncoder(describes, untracked)
        self._head = Head(None, {})
        self._captured: dict[str, Tree] | None = None
        self._noted_by: str | None = None
        self._append_guard: tuple[AppendCursor, str] | None = None
        """For a top graph: its thread's cursor, and the newest checkpoint when this run began."""
        self._size = 0
        """An upper bound on the state's size: as last measured, plus each change since."""

    @property
    def head(self) -> str | None:
        """The checkpoint that was last loaded or saved, and so the parent of the next."""
        return self._head.id

    def find(self, checkpoint_id: str | None) -> Row | None:
        row = self.history.find(self.thread, self.ns, checkpoint_id)
        if row is None and checkpoint_id:
            raise UnknownCheckpointError(f"Thread {self.thread!r} has no checkpoint {checkpoint_id!r}.")
        if self.history.is_shared and not (self.ns or self._append_guard):
            cursor = self.history.cursor_of(self.thread)
            newest = self.history.find(self.thread, "") if checkpoint_id else row
            self._append_guard = cursor, newest.checkpoint.id if newest else ""
            # A fork must become the thread's newest checkpoint, whichever clock made the other branches.
            advance_clock_past(newest.checkpoint.id if newest else None)
        return row

    def find_for_input(self, checkpoint_id: str | None) -> Row | None:
        """For a run with a new input, which does not ask how the checkpoint came about."""
        return self.find(checkpoint_id)

    def remembered(self, memory: Mapping[str, str]) -> str | None:
        """Where this subgraph, which has its own memory, was last left on the branch at hand."""
        return memory.get(self.ns)

    def with_task_ids(self, checkpoint: Checkpoint, carried: Sequence[str | None]) -> Checkpoint:
        """`carried` has, for each task, the id that it keeps from an earlier checkpoint, or is empty."""
        if not carried:
            return checkpoint
        return checkpoint._replace(task_ids=[kept or checkpoint.task_id(index) for index, kept in enumerate(carried)])

    def load(self, row: Row) -> tuple[Checkpoint, dict[str, Any]]:
        """Makes `row` the head. Its results keep only their nodes' names."""
        states = States(self.history, self.thread)
        self._head = states.head_at(row)
        results = [Result(result.node, ()) for result in row.checkpoint.results]
        checkpoint = row.checkpoint._replace(routes=live_routes(states.routes_at(row)), results=results)
        values = {key: self._restored(key) for key in self._head.tree}
        self._encoder.shadows = {key: Shadow(self._describes) for key in values}
        for key, shadow in self._encoder.shadows.items():
            # A value kept from the last run may have been edited since its tree was made, or may hold itself.
            if values[key] is not self._head.live.get(key):
                shadow.adopt(values[key], self._head.tree[key])
        return checkpoint, values

    def _restored(self, key: str) -> Any:
        try:
            return decode(self._head.tree[key])
        except HistoryError as error:
            if key in self._head.live:
                return self._head.live[key]
            raise HistoryError(f"The key {key!r} cannot be restored at this step. {error}") from error

    def capture(self, values: Mapping[str, Any]) -> None:
        """Takes the values as they are now for a later `save`, since the next step may edit them in place."""
        try:
            self._captured = self._encoder.follow(values, ())
        except UnstorableValueError:
            # It is no fault unless it is still there when the run ends.
            self._captured = None

    def save(
        self, checkpoint: Checkpoint, values: Mapping[str, Any], carried: Halt | None = None, *, captured: bool = False
    ) -> None:
        """Commits a child of the head, with the progress that its tasks have already made."""
        history, thread, ns, parent = self.history, self.thread, self.ns, self._head.id
        tree = (captured and self._captured) or self._encoder.follow(values, checkpoint.results)
        enclosing = self._enclosing_state(checkpoint)
        routes = self._encoder.routes(checkpoint.routes, tree, enclosing)
        results = [self._encoder.result(result) for result in checkpoint.results]
        stored = checkpoint._replace(parent=parent, routes=routes, results=results)
        change = self._change_to(tree, enclosing if checkpoint.step == 0 else {})
        if self._describes:
            self._check_size(stored, change, tree)
        text = checkpoint_text(stored, change)
        head = self._head.followed_by(stored.id, tree, len(text))
        whole = head.cost == 0
        if whole:
            text = checkpoint_text(stored, ["=", tree])
        body = pack(text, masks_keys=history.masks_keys)
        statements: list[Statement] = [history.checkpoint_insert(thread, ns, stored.id, parent, whole, body)]
        if self._noted_by and parent and checkpoint.source == "loop":
            statements.append(history.progress_delete(thread, ns, parent, self._noted_by))
        if carried:
            statements += history.progress_inserts(thread, ns, stored.id, "", self._encoder.progress(carried, {}))
        if self._append_guard:
            history.append_if_newest(*self._append_guard, *statements)
        else:
            history.write_to(thread, statements)
        self._head = head._replace(live=values) if self._describes else head
        self._noted_by = None
        # A namespace with a task's id in it belongs to one call, which has a next run only if it is left unfinished.
        if ":" not in ns:
            history.cache_head(thread, ns, self._head)

    def note(self, run: str, tasks: Halt, nodes: Mapping[str, str], *, for_good: bool = False) -> None:
        """Saves the progress of tasks of the step after the head. `nodes` names the node of each."""
        assert self.head is not None
        stored = self._encoder.progress(tasks, nodes)
        # Under a name of its own, a note outlasts the commit, which drops those of the run.
        author = f"{run}+" if for_good else run
        self.history.write_to(
            self.thread, self.history.progress_inserts(self.thread, self.ns, self.head, author, stored)
        )
        self._noted_by = run
        if self._head.live:
            self.history.cache_head(self.thread, self.ns, self._head)

    def edited_in_place(self, values: Mapping[str, Any]) -> dict[str, tuple[Tree, Tree]]:
        """The keys whose values are no longer as the head has them: each as it was, and as it is."""
        now = self._encoder.follow(values, ())
        return {
            key: (old, now[key]) for key, old in self._head.tree.items() if key in now and difference(old, now[key])
        }

    def watch_for_edits(self, values: Mapping[str, Any]) -> None:
        """`was_edited` needs this after `load`, which leaves most values unwatched until the next save."""
        for key, shadow in self._encoder.shadows.items():
            if shadow.value is MISSING and key in values:
                shadow.follow(values[key])

    def was_edited(self) -> bool:
        """Whether a value has been changed in place since the head. Tasks may be running meanwhile."""
        try:
            return any(shadow.was_edited() for shadow in self._encoder.shadows.values())
        except RuntimeError:
            # One of them is changing it just now.
            return True

    def _check_size(self, checkpoint: Checkpoint, change: Patch, tree: dict[str, Tree]) -> None:
        try:
            self._size += size_of(change)
            if self._size > LARGEST:
                self._size = size_of(tree)
            size_of([route.payload for route in checkpoint.routes if route.payload])
        except TooLarge as error:
            nodes = any_of(result.node for result in checkpoint.results)
            raise refusal(f"The state, as {nodes or 'the run'} left it,", error) from None

    def _change_to(self, tree: dict[str, Tree], enclosing: dict[str, Tree]) -> Patch:
        old = self._head.tree
        keeps_keys = list(old) == list(tree)[: len(old)]
        change = changes_at(tree, old, tree, self._encoder.shadows) if keeps_keys else difference(old, tree)
        # A subgraph's first values are its input, which is mostly the state of the graph around it.
        if change and enclosing:
            for key in change[1].keys() & enclosing.keys():
                if patch := small_patch(enclosing[key], tree[key]):
                    change[1][key] = [FROM_ENCLOSING, *patch]
        return change

    def _enclosing_state(self, checkpoint: Checkpoint) -> dict[str, Tree]:
        """Empty unless the checkpoint from which this subgraph was called has been saved, in this same history."""
        outer = self._outer
        if outer is None or outer.history is not self.history:
            return {}
        head = outer._head
        return head.tree if head.id == checkpoint.parents.get(outer.ns) else {}
