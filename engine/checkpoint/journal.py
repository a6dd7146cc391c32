"""One run's access to its thread: live values on this side, rows of differences on the other."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ..errors import UnknownCheckpointError, UnstorableValueError, blame_key
from .decoder import decode
from .differences import Patch, difference
from .encoder import encode
from .history import Halt, History, Statement
from .records import Checkpoint, Progress, Result, Route, Tree
from .rows import Row, checkpoint_text, pack, to_json
from .shadow import Shadow
from .states import States

# The values are stored whole once the differences cost this many times more to read. So any step is read at a
# cost in proportion to its size, and a history that only grows is never copied.
_CHAIN_RATIO = 6
_SHORTEST_CHAIN = 64_000
_ROW_COST = 100


class Journal:
    def __init__(
        self, history: History, thread: str, ns: str, *, describes: bool = False, untracked: Collection[str] = ()
    ) -> None:
        self.history, self.thread, self.ns = history, thread, ns
        self._describes, self._untracked = describes, untracked
        self._shadows: dict[str, Shadow] = {}
        self._tree: dict[str, Tree] = {}
        self._chain_cost, self._chain_limit = 0, _SHORTEST_CHAIN
        self._noted_by: str | None = None
        self.head: str | None = None
        """The checkpoint that was last loaded or saved, and so the parent of the next."""

    def find(self, checkpoint_id: str | None) -> Row | None:
        row = self.history.find(self.thread, self.ns, checkpoint_id)
        if row is None and checkpoint_id:
            raise UnknownCheckpointError(f"Thread {self.thread!r} has no checkpoint {checkpoint_id!r}.")
        return row

    def load(self, row: Row) -> tuple[Checkpoint, dict[str, Any]]:
        """Makes `row` the head. Its results keep only their nodes' names."""
        states = States(self.history, self.thread)
        self._tree = states.at(row)
        rows, size = states.weight_of(row)
        self._chain_cost = size + rows * _ROW_COST
        stored = row.checkpoint
        self.head = stored.id
        results = [Result(result.node, ()) for result in stored.results]
        checkpoint = stored._replace(routes=_convert_routes(stored.routes, decode), results=results)
        return checkpoint, {key: decode(tree) for key, tree in self._tree.items()}

    def save(self, checkpoint: Checkpoint, values: Mapping[str, Any], carried: Halt | None = None) -> None:
        """Commits a child of the head, with the progress that its tasks have already made."""
        tree = self._follow(values, checkpoint.results)
        stored = Checkpoint(
            checkpoint.id,
            self.head,
            checkpoint.step,
            checkpoint.source,
            self._store_routes(checkpoint.routes),
            checkpoint.held,
            [self._store_result(result) for result in checkpoint.results],
            *checkpoint[7:],
        )
        text = checkpoint_text(stored, difference(self._tree, tree))
        self._chain_cost += len(text) + _ROW_COST
        whole = self._chain_cost > self._chain_limit and self._chain_is_too_long(tree)
        if whole:
            text = checkpoint_text(stored, ["=", tree])
        history, thread, ns = self.history, self.thread, self.ns
        statements: list[Statement] = [history.appending(thread, ns, stored.id, self.head, whole, pack(text))]
        if self._noted_by and self.head and checkpoint.source == "loop":
            statements.append(history.forgetting(thread, ns, self.head, self._noted_by))
        if carried:
            statements += history.noting(thread, ns, stored.id, "", self._store_progress(carried))
        history.write(statements)
        self._tree, self.head, self._noted_by = tree, stored.id, None

    def note(self, run: str, tasks: Halt, nodes: Mapping[str, str]) -> None:
        """Saves the progress of tasks of the step after the head. `nodes` names the node of each."""
        assert self.head is not None
        stored = self._store_progress(tasks, nodes)
        self.history.write(self.history.noting(self.thread, self.ns, self.head, run, stored))
        self._noted_by = run

    def _chain_is_too_long(self, tree: Tree) -> bool:
        allowed = max(_CHAIN_RATIO * len(to_json(tree)), _SHORTEST_CHAIN)
        too_long = self._chain_cost > allowed
        if too_long:
            self._chain_cost = 0
        # Measuring takes a pass over the state, so it is not done again until the chain is half as long again.
        self._chain_limit = max(allowed, self._chain_cost * 3 // 2)
        return too_long

    def _follow(self, values: Mapping[str, Any], results: Sequence[Result]) -> dict[str, Tree]:
        tree, shadows = {}, self._shadows
        for key in shadows.keys() - values.keys():
            del shadows[key]
        for key, value in values.items():
            if key in self._untracked:
                continue
            try:
                tree[key] = (shadows.get(key) or shadows.setdefault(key, Shadow(self._describes))).follow(value)
            except UnstorableValueError as error:
                writers = [result.node for result in results if any(key == name for name, _ in result.writes)]
                nodes = " or ".join(map(repr, writers or [result.node for result in results])) or "the run"
                refusal = _refusal(f"The key {key!r}, as {nodes} left it,", error)
                blame_key(refusal, key)
                raise refusal from None
        return tree

    def _store_result(self, result: Result) -> Result:
        writes: list[tuple[str, Patch]] = []
        for key, value in result.writes:
            if key not in self._untracked:
                try:
                    shadow = self._shadows.get(key)
                    writes.append((key, shadow.patch_to(value) if shadow else ["=", encode(value)]))
                except UnstorableValueError:
                    # The reducer made something storable of it, so nothing that a run needs is lost.
                    writes.append((key, ["=", encode(value, describes=True)]))
        return Result(result.node, writes, result.microseconds, result.notes)

    def _encode(self, value: Any, subject: str) -> Tree:
        try:
            return encode(value, describes=self._describes)
        except UnstorableValueError as error:
            raise _refusal(subject, error) from None

    def _store_routes(self, routes: Sequence[Route]) -> Sequence[Route]:
        return [self._store_payload(route) if route.payload else route for route in routes]

    def _store_payload(self, route: Route) -> Route:
        payload = route.payload[0]
        if self._untracked and type(payload) is dict:
            payload = {key: value for key, value in payload.items() if key not in self._untracked}
        if route.kind != "input":
            return route._replace(payload=[self._encode(payload, f"What {route.source!r} sent to {route.target!r}")])
        try:
            return route._replace(payload=[encode(payload, describes=self._describes)])
        except UnstorableValueError:
            # Like a write, an input need not be storable itself. The state that it leads to is checked next.
            return route._replace(payload=[encode(payload, describes=True)])

    def _store_progress(self, tasks: Halt, nodes: Mapping[str, str] = {}) -> Halt:
        stored = {}
        for task, progress in tasks.items():
            try:
                stored[task] = self._store_task(progress, nodes.get(task, "a task"))
            except UnstorableValueError:
                # A write may become storable through its reducer, so it is for the commit to refuse it.
                if progress.writes is None:
                    raise
                stored[task] = self._store_task(replace(progress, writes=None, routes=(), finished=False), "a task")
        return stored

    def _store_task(self, progress: Progress, node: str) -> Progress:
        writes = progress.writes and [
            (key, encode(value)) for key, value in progress.writes if key not in self._untracked
        ]
        stored = _convert(progress, lambda value: self._encode(value, f"A question, answer or result in {node!r}"))
        return replace(stored, writes=writes, routes=self._store_routes(progress.routes))


def live_progress(stored: Progress) -> Progress:
    writes = stored.writes and [(key, decode(tree)) for key, tree in stored.writes]
    return replace(_convert(stored, decode), writes=writes, routes=_convert_routes(stored.routes, decode))


def _convert(progress: Progress, convert: Callable[[Any], Any]) -> Progress:
    return replace(
        progress,
        questions=[question._replace(value=convert(question.value)) for question in progress.questions],
        answers={name: convert(answer) for name, answer in progress.answers.items()},
        calls={name: convert(result) for name, result in progress.calls.items()},
        subgraphs=dict(progress.subgraphs),
        memory=dict(progress.memory),
    )


def _convert_routes(routes: Sequence[Route], convert: Callable[[Any], Any]) -> list[Route]:
    return [route._replace(payload=[convert(route.payload[0])] if route.payload else ()) for route in routes]


def _refusal(subject: str, error: UnstorableValueError) -> UnstorableValueError:
    return UnstorableValueError(
        f"{subject} holds {error}, which cannot be stored. Keep it in the run's context, or in an UntrackedValue."
    )
