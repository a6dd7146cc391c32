"""One run's access to its thread: live values on this side, rows of differences on the other."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ..constants import MISSING
from ..database import Statement
from ..errors import HistoryError, UnknownCheckpointError, UnstorableValueError, blame_key
from .decoder import decode
from .differences import Patch, difference
from .encoder import Encoder, encode
from .head import Head
from .history import AppendCursor, Halt, History
from .progress import converted, live_routes
from .quotes import QuotingEncoder, small_patch, with_copies_quoted
from .records import Checkpoint, Progress, Result, Route, Tree, advance_clock_past
from .rows import Row, checkpoint_text, pack
from .shadow import Shadow, changes_at
from .size import LARGEST, TooLarge, size_of
from .states import FROM_ENCLOSING, States
from .walk import is_plain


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
        self._describes, self._untracked, self._outer = describes, untracked, outer
        self._shadows: dict[str, Shadow] = {}
        self._head = Head(None, {})
        self._captured: dict[str, Tree] | None = None
        self._noted_by: str | None = None
        self._append_guard: tuple[AppendCursor, str] | None = None
        """For a top graph: where its thread stood when this run first looked."""
        self._size = 0
        """That of the state when this run last weighed it, with all of the changes since."""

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
        self._shadows = {key: Shadow(self._describes) for key in values}
        for key, shadow in self._shadows.items():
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
            self._captured = self._follow(values, ())
        except UnstorableValueError:
            # It is no fault unless it is still there when the run ends.
            self._captured = None

    def save(
        self, checkpoint: Checkpoint, values: Mapping[str, Any], carried: Halt | None = None, *, captured: bool = False
    ) -> None:
        """Commits a child of the head, with the progress that its tasks have already made."""
        history, thread, ns, parent = self.history, self.thread, self.ns, self._head.id
        tree = (captured and self._captured) or self._follow(values, checkpoint.results)
        routes = self._store_routes(checkpoint, tree)
        results = [self._store_result(result) for result in checkpoint.results]
        stored = checkpoint._replace(parent=parent, routes=routes, results=results)
        change = self._change_to(checkpoint, tree)
        if self._describes:
            self._check_size(stored, change, tree)
        text = checkpoint_text(stored, change)
        head = self._head.followed_by(stored.id, tree, len(text))
        if whole := head.cost == 0:
            text = checkpoint_text(stored, ["=", tree])
        statements: list[Statement] = [history.checkpoint_insert(thread, ns, stored.id, parent, whole, pack(text))]
        if self._noted_by and parent and checkpoint.source == "loop":
            statements.append(history.progress_delete(thread, ns, parent, self._noted_by))
        if carried:
            statements += history.progress_inserts(thread, ns, stored.id, "", self._store_progress(carried, {}))
        if self._append_guard:
            history.append_if_newest(*self._append_guard, *statements)
        else:
            history.write_to(thread, statements)
        self._head, self._noted_by = head._replace(live=values) if self._describes else head, None
        # A namespace with a task's id in it belongs to one call, which has a next run only if it is left unfinished.
        if ":" not in ns:
            history.cache_head(thread, ns, self._head)

    def note(self, run: str, tasks: Halt, nodes: Mapping[str, str], *, for_good: bool = False) -> None:
        """Saves the progress of tasks of the step after the head. `nodes` names the node of each."""
        assert self.head is not None
        stored = self._store_progress(tasks, nodes)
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
        now = self._follow(values, ())
        return {
            key: (old, now[key]) for key, old in self._head.tree.items() if key in now and difference(old, now[key])
        }

    def watch_for_edits(self, values: Mapping[str, Any]) -> None:
        """`was_edited` needs this after `load`, which leaves most values unwatched until the next save."""
        for key, shadow in self._shadows.items():
            if shadow.value is MISSING and key in values:
                shadow.follow(values[key])

    def was_edited(self) -> bool:
        """Whether a value has been changed in place since the head. Tasks may be running meanwhile."""
        try:
            return any(shadow.was_edited() for shadow in self._shadows.values())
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
            nodes = " or ".join(map(repr, dict.fromkeys(result.node for result in checkpoint.results)))
            raise _refusal(f"The state, as {nodes or 'the run'} left it,", error) from None

    def _follow(self, values: Mapping[str, Any], results: Sequence[Result]) -> dict[str, Tree]:
        tree, old = {}, self._shadows
        self._shadows = {key: old.get(key) or Shadow(self._describes) for key in values if key not in self._untracked}
        for key, shadow in self._shadows.items():
            try:
                tree[key] = shadow.follow(values[key])
            except UnstorableValueError as error:
                writers = [result.node for result in results if any(key == name for name, _ in result.writes)]
                nodes = " or ".join(map(repr, dict.fromkeys(writers or [result.node for result in results])))
                refusal = _refusal(f"The key {key!r}, as {nodes or 'the run'} left it,", error)
                blame_key(refusal, key)
                raise refusal from None
        return tree

    def _change_to(self, checkpoint: Checkpoint, tree: dict[str, Tree]) -> Patch:
        old = self._head.tree
        keeps_keys = list(old) == list(tree)[: len(old)]
        change = changes_at(tree, old, tree, self._shadows) if keeps_keys else difference(old, tree)
        # A subgraph's first values are its input, which is mostly the state of the graph around it.
        if change and checkpoint.step == 0 and (enclosing := self._enclosing_state(checkpoint)):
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

    def _store_result(self, result: Result) -> Result:
        writes: list[tuple[str, Patch]] = []
        for key, value in result.writes:
            if key not in self._untracked:
                try:
                    writes.append((key, self._patch_to_write(self._shadows.get(key), value)))
                except UnstorableValueError:
                    # The reducer made something storable of it, so nothing that a run needs is lost.
                    writes.append((key, ["=", encode(value, describes=True)]))
        return Result(result.node, writes, result.microseconds, result.notes)

    def _patch_to_write(self, shadow: Shadow | None, write: Any) -> Patch:
        """How to make a write from the key's new value. A reducer's result mostly repeats what was written to it."""
        if shadow and write is shadow.value:
            return None
        if is_plain(write):
            return ["=", write]
        if shadow is None or type(write) is not type(shadow.value):
            return ["=", QuotingEncoder(self._shadows, describes=self._describes).encode(write)]
        if shadow.items and type(write) is list:
            return shadow.items.patch_to(write)
        tree = shadow.tree_of(write)
        is_small_part = type(write) is dict and len(write) * 2 <= len(shadow.value)
        return ["=", tree] if is_small_part else difference(shadow.tree, tree)

    def _store_routes(self, checkpoint: Checkpoint, state: dict[str, Tree]) -> Sequence[Route]:
        stored, quoting = [], None
        for route in checkpoint.routes:
            if route.kind == "input":
                route = _quoting_copies(self._store_input(route), self._enclosing_state(checkpoint))
            elif route.payload:
                quoting = quoting or QuotingEncoder(self._shadows, describes=self._describes)
                route = _quoting_copies(self._store_sent(route, quoting), state)
            stored.append(route)
        return stored

    def _store_input(self, route: Route) -> Route:
        # Like a write, an input need not be storable itself. The state that it leads to is checked next.
        payload = self._tracked(route.payload[0])
        try:
            return route._replace(payload=[encode(payload, describes=self._describes)])
        except UnstorableValueError:
            return route._replace(payload=[encode(payload, describes=True)])

    def _store_sent(self, route: Route, encoder: Encoder) -> Route:
        sent, *options = route.payload
        try:
            return route._replace(payload=[encoder.encode(self._tracked(sent)), *map(encode, options)])
        except UnstorableValueError as error:
            raise _refusal(f"What {route.source!r} sent to {route.target!r}", error) from None

    def _tracked(self, payload: Any) -> Any:
        if self._untracked and type(payload) is dict:
            return {key: value for key, value in payload.items() if key not in self._untracked}
        return payload

    def _store_progress(self, tasks: Halt, nodes: Mapping[str, str]) -> Halt:
        stored = {}
        for task, progress in tasks.items():
            node = repr(nodes[task]) if task in nodes else "a task"
            try:
                stored[task] = self._store_task(progress, node)
            except UnstorableValueError:
                # A write may become storable through its reducer, so it is for the commit to refuse it.
                if progress.writes is None:
                    raise
                stored[task] = self._store_task(replace(progress, writes=None, routes=(), finished=False), node)
        return stored

    def _store_task(self, progress: Progress, node: str) -> Progress:
        encoder, exact = Encoder(describes=self._describes), Encoder(is_bounded=self._describes)
        writes = progress.writes and [
            (key, exact.encode(value)) for key, value in progress.writes if key not in self._untracked
        ]
        routes = [self._store_sent(route, encoder) if route.payload else _unnamed(route) for route in progress.routes]
        try:
            return replace(converted(progress, encoder.encode), writes=writes, routes=routes)
        except UnstorableValueError as error:
            raise _refusal(f"A question, answer or result in {node}", error) from None


def _unnamed(route: Route) -> Route:
    """A join's label names all of its sources, so one for each would grow with the square of their number."""
    return route._replace(label="join") if route.kind == "join" else route


def _quoting_copies(route: Route, state: dict[str, Tree]) -> Route:
    return route._replace(payload=[with_copies_quoted(route.payload[0], state), *route.payload[1:]])


def _refusal(subject: str, error: UnstorableValueError) -> UnstorableValueError:
    return UnstorableValueError(
        f"{subject} holds {error}, which cannot be stored. Keep it in the run's context, or in an UntrackedValue."
    )
