"""Encodes the live values in a run's records: its state, and its tasks' writes, routes and progress.

The state is followed by a `Shadow` for each key. Writes and `Send`s mostly repeat parts of it, so they are encoded
against those shadows, as patches and quotes. Call `follow` first, to bring the shadows up to date.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ..errors import UnstorableValueError, blame_key
from .differences import Patch, difference
from .encoder import Encoder, encode
from .history import Halt
from .progress import converted
from .quotes import QuotingEncoder, with_copies_quoted
from .records import Progress, Result, Route, Tree
from .shadow import Shadow
from .walk import is_plain


class RecordEncoder:
    def __init__(self, describes: bool, untracked: Collection[str]) -> None:
        self._describes, self._untracked = describes, untracked
        self.shadows: dict[str, Shadow] = {}

    def follow(self, values: Mapping[str, Any], results: Sequence[Result]) -> dict[str, Tree]:
        """The state's tree. `results` only serve to say which node left a value that cannot be stored."""
        tree, old = {}, self.shadows
        self.shadows = {key: old.get(key) or Shadow(self._describes) for key in values if key not in self._untracked}
        for key, shadow in self.shadows.items():
            try:
                tree[key] = shadow.follow(values[key])
            except UnstorableValueError as error:
                writers = [result.node for result in results if any(key == name for name, _ in result.writes)]
                nodes = any_of(writers or [result.node for result in results])
                refused = refusal(f"The key {key!r}, as {nodes or 'the run'} left it,", error)
                blame_key(refused, key)
                raise refused from None
        return tree

    def result(self, result: Result) -> Result:
        writes: list[tuple[str, Patch]] = []
        for key, value in result.writes:
            if key not in self._untracked:
                try:
                    writes.append((key, self._patch_to_write(self.shadows.get(key), value)))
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
            return ["=", QuotingEncoder(self.shadows, describes=self._describes).encode(write)]
        if shadow.items and type(write) is list:
            return shadow.items.patch_to(write)
        tree = shadow.tree_of(write)
        is_small_part = type(write) is dict and len(write) * 2 <= len(shadow.value)
        return ["=", tree] if is_small_part else difference(shadow.tree, tree)

    def routes(self, routes: Sequence[Route], state: dict[str, Tree], enclosing: dict[str, Tree]) -> Sequence[Route]:
        """A `Send` may quote `state`, and a subgraph's input the `enclosing` graph's state."""
        stored, quoting = [], None
        for route in routes:
            if route.kind == "input":
                route = _quoting_copies(self._input(route), enclosing)
            elif route.payload:
                quoting = quoting or QuotingEncoder(self.shadows, describes=self._describes)
                route = _quoting_copies(self._sent(route, quoting), state)
            stored.append(route)
        return stored

    def _input(self, route: Route) -> Route:
        # Like a write, an input need not be storable itself. The state that it leads to is checked next.
        payload = self.tracked(route.payload[0])
        try:
            return route._replace(payload=[encode(payload, describes=self._describes)])
        except UnstorableValueError:
            return route._replace(payload=[encode(payload, describes=True)])

    def _sent(self, route: Route, encoder: Encoder) -> Route:
        sent, *options = route.payload
        try:
            return route._replace(payload=[encoder.encode(self.tracked(sent)), *map(encode, options)])
        except UnstorableValueError as error:
            raise refusal(f"What {route.source!r} sent to {route.target!r}", error) from None

    def tracked(self, payload: Any) -> Any:
        """The payload without the keys that are never stored."""
        if self._untracked and type(payload) is dict:
            return {key: value for key, value in payload.items() if key not in self._untracked}
        return payload

    def progress(self, tasks: Halt, nodes: Mapping[str, str]) -> Halt:
        stored = {}
        for task, progress in tasks.items():
            node = repr(nodes[task]) if task in nodes else "a task"
            try:
                stored[task] = self._task_progress(progress, node)
            except UnstorableValueError:
                # A write may become storable through its reducer, so it is for the commit to refuse it.
                if progress.writes is None:
                    raise
                stored[task] = self._task_progress(replace(progress, writes=None, routes=(), finished=False), node)
        return stored

    def _task_progress(self, progress: Progress, node: str) -> Progress:
        encoder, exact = Encoder(describes=self._describes), Encoder(is_bounded=self._describes)
        writes = progress.writes and [
            (key, exact.encode(value)) for key, value in progress.writes if key not in self._untracked
        ]
        routes = [
            self._sent(route, encoder) if route.payload else _without_join_label(route) for route in progress.routes
        ]
        try:
            return replace(converted(progress, encoder.encode), writes=writes, routes=routes)
        except UnstorableValueError as error:
            raise refusal(f"A question, answer or result in {node}", error) from None


def _without_join_label(route: Route) -> Route:
    """A join's label names all of its sources, so one for each would grow with the square of their number."""
    return route._replace(label="join") if route.kind == "join" else route


def _quoting_copies(route: Route, state: dict[str, Tree]) -> Route:
    return route._replace(payload=[with_copies_quoted(route.payload[0], state), *route.payload[1:]])


def any_of(nodes: Iterable[str]) -> str:
    return " or ".join(map(repr, dict.fromkeys(nodes)))


def refusal(subject: str, error: UnstorableValueError) -> UnstorableValueError:
    return UnstorableValueError(
        f"{subject} holds {error}, which cannot be stored. Keep it in the run's context, or in an UntrackedValue."
    )
