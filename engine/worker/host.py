"""Runs and edits the threads of one loaded graph, with the debugger's history in place of the project's own."""

from __future__ import annotations

from typing import Any

from ..errors import HistoryError, blamed_key, misanswered_question
from ..pregel.drivers import Outcome, Procedure, Stopped, adrive, drive
from ..pregel.graph import Pregel
from ..pregel.resources import use_stand_ins
from ..types import Command
from .configuring import config_of, context_of
from .debugging.debugger import Debugger
from .debugging.expressions import StoredSteps
from .debugging.trial import run_alone
from .editing.editor import Edit
from .editing.fitting import SchemaMismatch, mismatches_in
from .editing.inputs import checked_input
from .event_loops import wait_for
from .failures import Refusal
from .loading.describe import keys_of, needs_event_loop
from .loading.rebuilding import Rebuilder
from .pins.inquiries import answer_about_pins
from .protocol.faults import Fault
from .protocol.inquiries import (
    DescribeStore,
    EditRefused,
    EditTried,
    NodeTried,
    SearchStore,
    StoreDescribed,
    StoreRanked,
    TryNode,
)
from .protocol.loading import Rebuild
from .protocol.pins import PinAnswer, PinInquiry
from .protocol.running import EditState, RunEnded, StartRun
from .recording.recorder import recording
from .saver import open_saver
from .store.branch_store import BranchStore
from .store.stand_ins import StandIns


class Host:
    def __init__(self, graph: Pregel, history: str, debugger: Debugger, store: dict[str, Any], entry: Any) -> None:
        saver = open_saver(history)
        self.history = saver.history
        self.store = BranchStore(self.history, graph.store, store)
        self._saver, self._debugger = saver, debugger
        self._rebuilder = Rebuilder(entry, graph, self.store)
        use_stand_ins(StandIns(self.store, graph.store))
        self._use_graph(graph)

    def rebuild(self, request: Rebuild | StartRun | EditState | TryNode) -> Pregel:
        """The graph for this thread and these settings. Only a factory can make it differ from the last."""
        if isinstance(request, Rebuild):
            self.store.for_trial(request.thread)
        if (graph := self._rebuilder.graph_for(request.thread, request.settings)) is not self._own_graph:
            self._use_graph(graph)
        return graph

    def _use_graph(self, graph: Pregel) -> None:
        self._own_graph = graph
        self._graph = graph.copy({"checkpointer": self._saver, "store": self.store})
        self._is_async = needs_event_loop(graph)
        self._keys = frozenset(keys_of(graph))

    def steps_of(self, thread: str) -> StoredSteps:
        return StoredSteps(self.history, thread, self._keys)

    def carry_out(self, request: StartRun | EditState) -> RunEnded:
        fence = self.history.fenced(request.thread, request.claim)
        streaming = self._debugger.tokens.streaming(isinstance(request, StartRun) and request.streams)
        try:
            with fence, streaming, self.store.on_branch(request.thread, request.ns, request.checkpoint):
                self.rebuild(request)
                return self._run(request) if isinstance(request, StartRun) else self._edit(request)
        except Stopped:
            return RunEnded("stopped")
        except BaseException as error:
            if question := misanswered_question(error):
                return RunEnded("waiting", misanswered=(question, mismatches_in(error, ())[0].fault))
            return RunEnded("failed", self._debugger.explain(error))

    def try_node(self, request: TryNode) -> NodeTried:
        self.store.for_trial(request.thread)
        try:
            self.rebuild(request)
            context = context_of(self._graph, request.settings)
            return self._drive(run_alone(self._graph, request, self._debugger, context, is_async=self._is_async))
        except BaseException as error:
            return NodeTried(failure=self._debugger.explain(error))

    def look_in_store(self, inquiry: DescribeStore | SearchStore) -> StoreDescribed | StoreRanked:
        try:
            return self.store.rank(inquiry) if isinstance(inquiry, SearchStore) else self.store.describe()
        except Exception as error:
            raise Refusal(self._debugger.failure_of(error).message) from error

    def answer_about_pins(self, inquiry: PinInquiry) -> PinAnswer:
        return answer_about_pins(inquiry, self._graph)

    def _run(self, request: StartRun) -> RunEnded:
        input: Any = Command(resume=request.resume[0]) if request.resume else None
        if request.input:
            input = checked_input(self._graph.program, request.input[0])
        config = config_of(request)
        options = {"observer": self._debugger, "context": context_of(self._graph, request.settings)}
        with recording(request, self.history, self._debugger):
            if self._is_async:
                wait_for(self._graph.ainvoke(input, config, **options))
            else:
                self._graph.invoke(input, config, **options)
        run = self._debugger.outermost
        return RunEnded("waiting" if run and run.tasks else "done")

    def _edit(self, request: EditState) -> RunEnded:
        self._drive(Edit(self._graph, request, is_async=self._is_async).save())
        return RunEnded("edited")

    def _drive(self, procedure: Procedure[Outcome]) -> Outcome:
        return wait_for(adrive(procedure)) if self._is_async else drive(procedure)

    def try_edit(self, request: EditState, *, asks_routers: bool) -> EditTried | EditRefused:
        """Called beside any run, on another thread, and so with an event loop of its own."""
        try:
            trial = Edit(self._graph, request, is_async=self._is_async).preview(asks_routers=asks_routers)
            if not self._is_async:
                return drive(trial)
            import asyncio

            return asyncio.run(adrive(trial))
        except SchemaMismatch as mismatch:
            return EditRefused(mismatch.fault)
        except (Refusal, HistoryError) as error:
            return EditRefused(Fault((), str(error)))
        except BaseException as error:
            key = blamed_key(error)
            message = self._debugger.failure_of(error).message
            return EditRefused(Fault((key,) if key else (), message), may_be_forced=key is None)
