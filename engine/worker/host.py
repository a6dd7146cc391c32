"""Runs and edits the threads of one loaded graph, with the debugger's history in place of the project's own."""

from __future__ import annotations

import dataclasses
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from ..channels import BinaryOperatorAggregate
from ..checkpoint.decoder import decode
from ..checkpoint.history import connect
from ..checkpoint.sqlite import SqliteSaver
from ..constants import CONF, ROOT
from ..errors import HistoryError, UnknownInterruptError, UnstorableValueError, did_you_mean
from ..graph import add_messages
from ..pregel.drivers import Stopped, adrive, drive
from ..pregel.graph import Pregel
from ..pregel.settings import node_names_in
from ..types import Command, Overwrite
from .branch_store import BranchStore
from .debugger import Debugger
from .describe import needs_event_loop, path_of
from .expressions import StoredSteps, keys_of
from .failures import Refusal
from .forms import holds_messages
from .protocol import EditState, Failure, RunEnded, StartRun
from .shape import Place


class Host:
    def __init__(
        self, graph: Pregel, history: str, debugger: Debugger, wait_for: Callable[[Awaitable[Any]], Any]
    ) -> None:
        saver = SqliteSaver(connect(history))
        saver.describes = True
        self._store = BranchStore(saver.history, graph.store)
        self._graph = graph.copy({"checkpointer": saver, "store": self._store})
        self._debugger, self._wait_for = debugger, wait_for
        self._is_async = needs_event_loop(graph)
        self._keys = frozenset(keys_of(graph))

    def steps_of(self, thread: str) -> StoredSteps:
        return StoredSteps(self._graph.checkpointer.history, thread, self._keys)

    def carry_out(self, request: StartRun | EditState) -> RunEnded:
        try:
            with self._store.on_branch(request.thread, request.ns, request.checkpoint):
                return self._run(request) if isinstance(request, StartRun) else self._edit(request)
        except Stopped:
            return RunEnded("stopped")
        except BaseException as error:
            return RunEnded("failed", self._explain(error))

    def _run(self, request: StartRun) -> RunEnded:
        input: Any = Command(resume=request.resume[0]) if request.resume else None
        if request.input:
            input = self._checked_input(request.input[0])
        config, options = _config_of(request), {"observer": self._debugger, "context": self._context_of(request)}
        if self._is_async:
            self._wait_for(self._graph.ainvoke(input, config, **options))
        else:
            self._graph.invoke(input, config, **options)
        run = self._debugger.outermost
        return RunEnded("waiting" if run and run.tasks else "done")

    def _checked_input(self, input: Any) -> Any:
        keys = self._graph.program.input.keys
        if keys != (ROOT,):
            if not isinstance(input, dict):
                raise Refusal(f"The input must be a JSON object. Its keys can be {', '.join(keys)}.")
            for key in (key for key in input if key not in keys):
                print(f"The graph takes no input named {key!r}, so it was dropped. {did_you_mean(key, keys)}")
        return input

    def _edit(self, request: EditState) -> RunEnded:
        config = _config_of(request)
        graph = self._graph.subgraph_at(node_names_in(request.ns)) or self._graph
        channels, values = graph.program.state.channels, {key: decode(tree) for key, tree in request.values.items()}
        if ROOT in channels and ROOT not in values:
            values = {ROOT: {**(self._graph.get_state(config).values or {}), **values}}
        for key, value in values.items():
            if key not in channels:
                raise Refusal(f"The state has no key {key!r}. {did_you_mean(key, channels)}")
            stored = add_messages([], value) if holds_messages(channels[key]) else value
            values[key] = Overwrite(stored) if isinstance(channels[key], BinaryOperatorAggregate) else stored
        update = values[ROOT] if ROOT in channels else values
        editing = self._graph.editing(config, [[(update,)]], is_async=self._is_async, context=self._context_of(request))
        if self._is_async:
            self._wait_for(adrive(editing))
        else:
            drive(editing)
        return RunEnded("edited")

    def _context_of(self, request: StartRun | EditState) -> Any:
        schema = self._graph.context_schema
        if request.context or not (dataclasses.is_dataclass(schema) or hasattr(schema, "model_fields")):
            return request.context or None
        # With no context at all, a class's defaults would never be applied.
        with suppress(TypeError, ValueError):
            return schema()
        return None

    def _explain(self, error: BaseException) -> Failure:
        if isinstance(error, (HistoryError, UnknownInterruptError)) and not isinstance(error, UnstorableValueError):
            return Failure(str(error))
        failure, run = self._debugger.failure_of(error), self._debugger.outermost
        # An error in applying a step's writes is raised outside any task. It is laid at the node that wrote.
        blamed = next((task for task in run.tasks if task.raised is error), None) if run else None
        if run and blamed and not failure.node:
            place = failure.place or (blamed.node.site and Place(*blamed.node.site))
            return dataclasses.replace(failure, node=path_of(run, blamed), place=place)
        return failure


def _config_of(request: StartRun | EditState) -> dict[str, Any]:
    # Graphs written before `context` existed read the same settings from here.
    address = {**(request.context or {}), "thread_id": request.thread}
    if request.checkpoint:
        address.update(checkpoint_id=request.checkpoint, checkpoint_ns=request.ns)
    return {CONF: address}
