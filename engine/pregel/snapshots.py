"""`get_state` and `get_state_history`: stored checkpoints, as a graph's user sees them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from ..checkpoint.decoder import decode
from ..checkpoint.history import History
from ..checkpoint.reading import ThreadReader, config_of, metadata_of, timestamp_of
from ..checkpoint.records import STANDS_FOR, Checkpoint, Progress, Write, due
from ..checkpoint.rows import Row
from ..checkpoint.states import written_trees
from ..constants import CONF, END, ROOT
from ..errors import UnknownCheckpointError
from ..types import PregelTask, StateSnapshot
from .positions import Scope
from .settings import node_names_in
from .streams import writes_by_key
from .task import as_interrupts, paths_of

if TYPE_CHECKING:
    from .graph import Pregel


class Snapshots:
    def __init__(self, root: Pregel, history: History, thread: str, ns: str) -> None:
        self._root, self._graph = root, root.subgraph_at(node_names_in(ns))
        self._reader, self._scope = ThreadReader(history, thread, ns), Scope(history, thread, ns)
        self._places = {name: place for place, name in enumerate(self._graph.nodes if self._graph else ())}

    def one(self, config: Mapping[str, Any], *, subgraphs: bool) -> StateSnapshot:
        """The newest, with the writes of any finished tasks in it; or the one that the config names, as it was."""
        named = config[CONF].get("checkpoint_id")
        if row := self._scope.find(named):
            return self._snapshot(row, self._scope.outcome_of(row), subgraphs=subgraphs, is_current=not named)
        self._require(named)
        return StateSnapshot({}, (), dict(config), None, None, None, (), ())

    def _require(self, checkpoint_id: str | None) -> None:
        _, thread, ns = self._scope
        if checkpoint_id and not self._scope.find(checkpoint_id):
            raise UnknownCheckpointError(f"Thread {thread!r} has no checkpoint {checkpoint_id!r}.")
        if self._graph is None and not self._scope.find():
            raise ValueError(f"Subgraph {'|'.join(node_names_in(ns))!r} not found, in the graph or in the thread.")

    def all(
        self, only: str | None, filter: Mapping[str, Any] | None, before: Mapping[str, Any] | None
    ) -> Iterator[StateSnapshot]:
        self._require(only)
        children: dict[str | None, Row] = {}
        for row in self._reader.rows(only, filter, before):
            child = children.pop(row.checkpoint.id, None)
            if only or filter or before:
                child = self._scope.outcome_of(row)
            elif row.checkpoint.source == "loop":
                children[row.checkpoint.parent] = row
            yield self._snapshot(row, child)

    def _snapshot(
        self, row: Row, child: Row | None, *, subgraphs: bool = False, is_current: bool = False
    ) -> StateSnapshot:
        reader, stored = self._reader, row.checkpoint
        halt = reader.history.last_halt(reader.thread, reader.ns, stored.id)
        routes = due(stored.routes)
        committed = self._committed_writes(row, child)
        acted = self._acted_writes(row) if routes and not (committed or is_current) else {}
        tasks, finished, unapplied = [], set(), []
        for index, (route, path) in enumerate(zip(routes, paths_of(routes), strict=True)):
            task_id = stored.task_id(index)
            progress = halt.get(task_id) or Progress()
            writes = committed[index] if committed else acted.get(task_id)
            if progress.writes is not None and not writes:
                writes = [(key, decode(tree)) for key, tree in progress.writes]
                unapplied += writes
            if is_current and progress.finished:
                finished.add(task_id)
            questions = [question._replace(value=decode(question.value)) for question in progress.questions]
            inner = self._inner_state(stored, route.target, task_id, progress, subgraphs)
            result = None if writes is None else self._result_of(writes)
            tasks.append(
                PregelTask(task_id, route.target, path, progress.error, as_interrupts(questions), inner, result)
            )
        if len(tasks) > 1:
            # Shown as LangGraph shows them: what was sent, and then nodes in the order in which they were added.
            tasks.sort(key=lambda task: -1 if task.path[0] == "__pregel_push" else self._places.get(task.name, 0))
        return StateSnapshot(
            self._values(row, unapplied if is_current else []),
            tuple(task.name for task in tasks if task.id not in finished),
            config_of(reader.thread, reader.ns, stored.id, stored.parents),
            metadata_of(stored),
            timestamp_of(stored),
            config_of(reader.thread, reader.ns, stored.parent, stored.parents) if stored.parent else None,
            tuple(tasks),
            tuple(interrupt for task in tasks for interrupt in task.interrupts),
        )

    def _result_of(self, writes: list[Write]) -> Any:
        by_key = writes_by_key(writes)
        is_root = self._graph and self._graph.program.state.is_root
        return by_key.get(END, by_key.get(ROOT) if is_root else by_key)

    def _committed_writes(self, row: Row, child: Row | None) -> list[list[Write]] | None:
        # With durability="exit" a child may lie several steps on, and then its results are not of this step.
        if child is None or child.checkpoint.step != row.checkpoint.step + 1:
            return None
        return self._writes_in(child)

    def _acted_writes(self, row: Row) -> dict[str, list[Write]]:
        """What `update_state` gave in the place of the row's tasks, by task."""
        history, thread, ns = self._scope
        edit = history.first_child(thread, ns, row.checkpoint.id, source="update")
        if edit is None:
            return {}
        pairs = zip(edit.checkpoint.results, self._writes_in(edit), strict=True)
        return {each.notes[STANDS_FOR]: writes for each, writes in pairs if each.notes and STANDS_FOR in each.notes}

    def _writes_in(self, child: Row) -> list[list[Write]]:
        state = self._reader.states.at(child)
        trees = (written_trees(result.writes, state) for result in child.checkpoint.results)
        return [[(key, self._reader.written(key, tree)) for key, tree in writes] for writes in trees]

    def _values(self, row: Row, writes: list[Write]) -> Any:
        values = self._reader.values(row)
        if self._graph is None:
            return values
        state = self._graph.program.state
        if writes:
            values = state.apply(values, writes, ends_step=False)
        # Keys that the graph has since lost are still part of what happened.
        return state.read(values, (*state.keys, *(key for key in values if key not in state.channels)))

    def _inner_state(self, at: Checkpoint, node: str, task_id: str, progress: Progress, expand: bool) -> Any:
        reader = self._reader
        subgraph = self._graph and self._graph.subgraph_at([node])
        if not (subgraph or progress.subgraphs):
            return None
        caller = f"{reader.ns}|{node}:{task_id}".removeprefix("|")
        ns = "|".join(node_names_in(caller)) if subgraph and subgraph.checkpointer is True else caller
        config = {CONF: {"thread_id": reader.thread, "checkpoint_ns": ns}}
        if not expand:
            return config
        inner = Snapshots(self._root, reader.history, reader.thread, ns)
        scope, parents = inner._scope, {**at.parents, reader.ns: at.id}
        row = scope.position(caller, parents, progress.subgraphs.get(caller)) or scope.with_edits(at.memory.get(ns))
        if row is None:
            return StateSnapshot({}, (), config, None, None, None, (), ())
        # Its config must lead back through this branch, though the checkpoint may have been made on another.
        row = row._replace(checkpoint=row.checkpoint._replace(parents=parents))
        return inner._snapshot(row, scope.outcome_of(row), subgraphs=True, is_current=True)
