"""Makes a person's edit of the state: checked against the schema, and either saved or only tried."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ...channels import Topic
from ...checkpoint.differences import difference
from ...checkpoint.encoder import encode
from ...checkpoint.head import Head
from ...checkpoint.history import History
from ...checkpoint.journal import Journal
from ...checkpoint.records import Route, Tree
from ...checkpoint.states import States, by_key
from ...constants import MISSING, ROOT
from ...database import Statement
from ...errors import HistoryError, did_you_mean
from ...graph import add_messages
from ...pregel.drivers import Procedure
from ...pregel.execute import ask_routers
from ...pregel.frame import Frame
from ...pregel.graph import Pregel
from ...pregel.loop import Run
from ...pregel.program import Node, Program
from ...pregel.settings import node_names_in
from ...pregel.task import Task
from ..configuring import config_of, context_of
from ..failures import Refusal
from ..protocol.inquiries import EditTried
from ..protocol.running import EditState
from ..saver import saver_on
from .fitting import SchemaMismatch, fit, mismatches_in
from .forms import holds_messages


class _DryRunHistory(History):
    def __init__(self, real: History) -> None:
        vars(self).update(vars(real))

    def write(self, statements: Iterable[Statement]) -> int:
        return 0

    def cache_head(self, thread: str, ns: str, head: Head) -> None:
        pass


class Edit:
    """The constructor checks the request, and raises SchemaMismatch or Refusal."""

    def __init__(self, graph: Pregel, request: EditState, *, is_async: bool) -> None:
        self._graph, self._request, self._is_async = graph, request, is_async
        history = graph.checkpointer.history
        edited = graph.subgraph_at(node_names_in(request.ns))
        if edited is None:
            raise Refusal("This step is in a subgraph that the code no longer has, so its state cannot be edited.")
        journal = Journal(history, request.thread, request.ns, describes=True)
        row = journal.find(request.checkpoint)
        self._stored = States(history, request.thread).at(row) if row else {}
        self._update = _update_for(edited.program, request, self._stored, journal.load(row)[1] if row else {})

    def save(self) -> Procedure[Run]:
        return self._apply(self._graph)

    def preview(self, *, asks_routers: bool) -> Procedure[EditTried]:
        """Takes the same path as saving, reducers included, on a history that keeps nothing."""
        unasked: list[str] = []

        def ask(run: Run, task: Task, node: Node, frame: Frame) -> Procedure[list[Route]]:
            if asks_routers:
                return (yield from ask_routers(run, task, node, frame))
            unasked.extend(router.name for router in node.routers)
            return []

        saver = saver_on(_DryRunHistory(self._graph.checkpointer.history))
        run = yield from self._apply(self._graph.copy({"checkpointer": saver}), ask=ask)
        untracked = run.program.state.untracked
        waiting = [task for task in run.tasks if not task.finished]
        after = {key: encode(value, describes=True) for key, value in run.values.items() if key not in untracked}
        return EditTried(
            difference(by_key(self._stored), by_key(after)),
            tuple(task.node.name for task in waiting),
            tuple(each.id for task in waiting for each in task.questions if each.id not in task.answers),
            tuple(unasked),
        )

    def _apply(self, graph: Pregel, **options: Any) -> Procedure[Run]:
        request = self._request
        config, context = config_of(request), context_of(graph, request.settings)
        steps = [[(self._update, request.as_node)]]
        return graph.editing(config, steps, is_async=self._is_async, context=context, **options)


def _update_for(program: Program, request: EditState, stored: dict[str, Tree], values: dict[str, Any]) -> Any:
    state, typed = program.state, request.values
    if state.is_root and ROOT not in typed:
        root = stored.get(ROOT)
        whole = {**root, **typed} if type(root) is dict and not request.as_node else typed
        update = {ROOT: _written(program, ROOT, whole, stored, request.as_node, path=())}
    else:
        update = {key: _written(program, key, tree, stored, request.as_node, (key,)) for key, tree in typed.items()}
    if state.is_root:
        return update[ROOT]
    _validate(program, state.preview(values, list(update.items()), ends_step=False), edited=update)
    return update


def _written(
    program: Program, key: str, typed: Tree, stored: dict[str, Tree], as_node: str | None, path: tuple[str, ...]
) -> Any:
    channels, old = program.state.channels, stored.get(key, MISSING)
    if key not in channels:
        raise SchemaMismatch((), f"The state has no key {key!r}. {did_you_mean(key, channels)}")
    channel = channels[key]
    is_reduced = bool(as_node) and program.state.reduces(key)
    hint = list if isinstance(channel, Topic) or holds_messages(channel) else channel.typ
    try:
        value = fit(typed, old, hint, path)
    except HistoryError as error:
        raise SchemaMismatch(path, f"It can only be replaced as a whole. {error}") from None
    except SchemaMismatch:
        # A reducer may take updates of any type. And a hint that the stored value breaks is not enforced.
        if not (is_reduced or _breaks(old, hint)):
            raise
        value = fit(typed, old, Any, path)
    if as_node:
        return value
    return program.state.replacing(key, _as_messages(value, path) if holds_messages(channel) else value)


def _breaks(stored: Tree, hint: Any) -> bool:
    if stored is not MISSING and stored is not None:
        try:
            fit(stored, MISSING, hint, ())
        except SchemaMismatch:
            return True
    return False


def _as_messages(items: list[Any], path: tuple[str, ...]) -> list[Any]:
    messages: dict[str, Any] = {}
    for index, item in enumerate(items):
        try:
            (message,) = add_messages([], [item])
        except Exception as error:
            raise mismatches_in(error, (*path, index))[0] from None
        if messages.setdefault(message.id, message) is not message:
            raise SchemaMismatch((*path, index, "id"), "An earlier message has this id. Change it, or leave it out.")
    return list(messages.values())


def _validate(program: Program, values: dict[str, Any], edited: dict[str, Any]) -> None:
    """Builds the state's own class, as the next node will. Keys that nothing has written yet are no fault."""
    view = program.nodes[program.entry].view
    if view.build is None or view.managed:
        return
    try:
        view.build(**program.state.read(values, view.keys))
    except Exception as error:
        if isinstance(error, TypeError) and not values.keys() >= set(view.keys):
            return
        for mismatch in mismatches_in(error, ()):
            if not mismatch.fault.path or mismatch.fault.path[0] in edited:
                raise mismatch from None
