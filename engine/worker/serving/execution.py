"""One served run. It is watched as a window's run is, so its steps have the same notes in history."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import aclosing
from contextvars import ContextVar
from functools import partial
from typing import Any
from uuid import UUID

from ...checkpoint.call_log import CallLog
from ...checkpoint.call_records import Request
from ...checkpoint.records import due
from ...constants import CONF, INTERRUPT, SERVER_INFO, START
from ...errors import DatabaseAwayError, misanswered_question
from ...pregel.drivers import Stopped
from ...pregel.graph import Pregel
from ...runtime import ServerInfo
from ...types import Command, Send
from ..calls.switch import Decision, Live, Switch
from ..configuring import config_for, context_of
from ..debugging.debugger import Debugger
from ..editing.inputs import with_typed_messages
from ..output import Output
from ..protocol.running import RunEnded, StartRun
from ..protocol.serving import Chunk, ExecuteRun, RunExecuted
from ..protocol.settings import RunSettings
from ..protocol.wire import Event
from ..recording.recorder import Recorder
from .graphs import Graphs
from .plain_json import error_of, to_text
from .store import running_thread
from .streaming import events_of

_OPTIONS = ("interrupt_before", "interrupt_after", "durability")

_switch: ContextVar[Switch | None] = ContextVar("switch", default=None)


def record_call(request: Request) -> Decision | Future[Decision]:
    """The worker's one switch. Runs overlap, so each call goes to the recorder of the run in whose context it is."""
    switch = _switch.get()
    return switch(request) if switch else Live()


class RunExecution:
    def __init__(self, request: ExecuteRun, graphs: Graphs, send: Callable[[Event], None], output: Output) -> None:
        self._request, self._graphs, self._send = request, graphs, send
        self._debugger = Debugger(send, output, graphs.root)
        self._task: asyncio.Task[Any] | None = None
        self._is_cancelled = False

    def cancel(self) -> None:
        """An async node is cancelled. A sync one cannot be: it runs on, and its result is thrown away."""
        self._is_cancelled = True
        self._debugger.pauses.stop()
        if self._task:
            self._task.cancel()

    async def execute(self) -> RunExecuted:
        request, self._task = self._request, asyncio.current_task()
        log = CallLog(self._graphs.history, request.thread)
        running_thread.set(request.thread)
        _switch.set(partial(self._decide, Recorder(StartRun(request.thread), log, None, self._debugger)))
        try:
            with self._graphs.history.fenced(request.thread, request.claim):
                is_waiting, output = await self._run()
            return RunExecuted(request.id, RunEnded("waiting" if is_waiting else "done"), to_text(output))
        except BaseException as error:
            if self._is_cancelled and isinstance(error, (Stopped, asyncio.CancelledError)):
                return RunExecuted(request.id, RunEnded("stopped"))
            # An answer that fails its schema fails the run, but leaves its question open.
            ended = RunEnded("waiting" if misanswered_question(error) else "failed", self._debugger.explain(error))
            return RunExecuted(request.id, ended, error=to_text(error_of(error)), is_cut_off=self._is_cut_off(error))

    def _decide(self, recorder: Recorder, request: Request) -> Decision | Future[Decision]:
        decision = recorder(request)
        if isinstance(decision, Live) and decision.keep:
            return decision._replace(offload=self._graphs.saver.offload)
        return decision

    def _is_cut_off(self, error: BaseException) -> bool:
        return isinstance(error, DatabaseAwayError) and error.pool is self._graphs.history.connection

    async def _run(self) -> tuple[bool, Any]:
        if self._is_cancelled:
            raise Stopped
        request, call = self._request, self._request.call
        start = {} if request.continues else call.get("checkpoint", {})
        config = config_at(request.thread, start, request.settings)
        names = {"run_id": request.id, "graph_id": request.graph, "assistant_id": call["assistant_id"]}
        config[CONF].update(names, **{SERVER_INFO: ServerInfo(call["assistant_id"], request.graph)})
        config.update(run_id=UUID(request.id), metadata={**config.get("metadata", {}), **names})
        async with self._graphs.made_for(request.graph, config, request.settings) as graph:
            if not (request.continues and self._stands_at_breakpoint(graph)):
                await self._drive(graph, None if request.continues else input_of(call), config)
            if run := self._debugger.outermost:
                return bool(run.tasks), run.output() if run.has_output or run.interrupts else {}
            return output_at(graph, {CONF: {"thread_id": request.thread}})

    async def _drive(self, graph: Pregel, input: Any, config: dict[str, Any]) -> None:
        call = self._request.call
        # The API hands a graph its input as it came, and a row is run as the window would run it.
        input = with_typed_messages(graph.program, input) if self._graphs.is_for_batch else input
        options = {name: call[name] for name in _OPTIONS if name in call}
        options.update(observer=self._debugger, context=context_of(graph, self._request.settings))
        if not call["stream_mode"]:
            await graph.ainvoke(input, config, **options)
            return
        if graph.program.entry == START and set(graph.program.output.keys) != set(graph.program.state.keys):
            # A library's stream shows private keys too. A server's shows what the output schema allows.
            options["output_keys"] = list(graph.program.output.keys)
        events: Any = events_of(graph, input, config, call["stream_mode"], subgraphs=call["subgraphs"], **options)
        async with aclosing(events):
            async for event, data in events:
                self._send(Chunk(self._request.id, event, data))

    def _stands_at_breakpoint(self, graph: Pregel) -> bool:
        """Whether the lost attempt had come to its end at one. To continue would be to pass it unasked."""
        call, row = self._request.call, self._graphs.history.find(self._request.thread, "")
        if row is None or row.checkpoint.source != "loop" or row.checkpoint.metadata.get("run_id") != self._request.id:
            return False
        before = call.get("interrupt_before") or graph.interrupt_before_nodes
        after = call.get("interrupt_after") or graph.interrupt_after_nodes
        sides = [(before, route.target) for route in due(row.checkpoint.routes)]
        sides += [(after, result.node) for result in row.checkpoint.results]
        return any(node != START and ("*" in names or node in names) for names, node in sides)


def config_at(thread: str, checkpoint: dict[str, Any], settings: RunSettings) -> dict[str, Any]:
    config = config_for(thread, settings)
    config[CONF].update(checkpoint)
    return config


def input_of(call: dict[str, Any]) -> Any:
    if "command" not in call:
        return call.get("input")
    goto = call["command"].get("goto") or []
    targets = [
        each if isinstance(each, str) else Send(each["node"], each.get("input"))
        for each in (goto if isinstance(goto, list) else [goto])
    ]
    update = call["command"].get("update")
    # JSON has no tuples, and a list of pairs is how the SDK spells several writes to one key.
    if isinstance(update, list) and all(isinstance(each, list) and len(each) == 2 for each in update):
        update = [tuple(each) for each in update]
    return Command(**{**call["command"], "goto": targets, "update": update})


def output_at(graph: Pregel, config: dict[str, Any]) -> tuple[bool, Any]:
    """Whether a thread has more to do at a checkpoint, and what a run that ended there returned."""
    snapshot, keys = graph.get_state(config), graph.program.output.keys
    output = snapshot.values
    if isinstance(output, dict) and not graph.program.state.is_root:
        output = {key: value for key, value in output.items() if key in keys}
    if snapshot.interrupts:
        output = {**(output if isinstance(output, dict) else {}), INTERRUPT: snapshot.interrupts}
    return bool(snapshot.next), output
