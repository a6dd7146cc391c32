"""The switch of one run: it keeps each call with its task, and in a recorded replay lends it a response or holds it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from typing import TYPE_CHECKING

from ...checkpoint.call_log import CallLog
from ...checkpoint.call_records import Call, Request, Response
from ...checkpoint.history import History
from ...checkpoint.records import Tree
from ...checkpoint.store_log import origin
from ...clock import time
from ...errors import GraphInterrupt
from ...pregel.drivers import Stopped
from ...pregel.frame import Frame, active_frame
from ..calls.library import Lender, Library, Miss, Record
from ..calls.matching import key_of
from ..calls.switch import Decision, Live, Refused, Reuse, last_switch, routed_to
from ..protocol.running import StartRun
from ..protocol.shape import NodePath
from .network import watching_sends
from .tool_effects import noting_effects, repeat_effects

if TYPE_CHECKING:
    from concurrent.futures import Future

    from ..debugging.debugger import Debugger

_within: ContextVar[tuple[float, ...]] = ContextVar("within", default=())


class Unrecorded(Refused):
    def __init__(self, message: str, node: NodePath) -> None:
        super().__init__(message)
        self.node = node


@contextmanager
def recording(request: StartRun, history: History, debugger: Debugger) -> Iterator[None]:
    log, library = CallLog(history, request.thread), debugger.lender
    if request.calls != "live" and not library:
        lender = CallLog(history, request.records_of or request.thread)
        calls = lender.ahead_of() if request.records_of else lender.ahead_of(request.ns, _start_of(request, history))
        library = Library(Record.in_history(call, lender.request, lender.response) for call in calls)
    recorder = Recorder(request, log, library, debugger)
    try:
        with routed_to(recorder), nullcontext() if request.calls == "live" else watching_sends(recorder.note_send):
            yield
    finally:
        recorder.has_ended = True
        # The program may have caught it, as `gather(return_exceptions=True)` does, and gone on to end some other way.
        if refusal := recorder.refusal or debugger.pins.refusal:
            raise refusal from None


class Recorder:
    def __init__(self, run: StartRun, log: CallLog, library: Lender | None, debugger: Debugger) -> None:
        self._run, self._log, self._library, self._debugger = run, log, library, debugger
        self.refusal: Unrecorded | None = None
        self.has_ended = False
        self._pinned_within: set[float] = set()
        """When each call of a tool had started whose model was answered by a pin."""

    def __call__(self, request: Request) -> Decision | Future[Decision]:
        if self.has_ended:
            return _decide_after_the_run(request)
        frame = self._calling_frame()
        if frame is None:
            return Live()
        call = _call_from(frame, request)
        if pinned := self._debugger.pins.reply_to(request, _saved_frames(frame)):
            self._pinned_within.update(call.within)
            self._keep(call._replace(key="", is_pinned=True), request, pinned)
            return Reuse(pinned)
        found = self._lend(frame, call, request, self._library) if self._library else None
        if isinstance(found, Response):
            return Reuse(found)
        if found and self._run.calls == "recorded":
            self.refusal = Unrecorded(found.describe(request), tuple(call.node))
            raise self.refusal
        if found:
            tasks = [each.task for each in _outwards(frame)]
            return self._debugger.unrecorded.hold(call, found, lambda: self._live(frame, call, request), tasks)
        return self._live(frame, call, request)

    def note_send(self, address: str) -> None:
        from ..calls.exchange import is_within_a_call

        # A model or a tool goes live only with the person's leave.
        if not is_within_a_call() and (frame := self._calling_frame()):
            saved, is_sure = _saved_frames(frame)[0], active_frame.get() is not None
            self._debugger.mistakes.sent_in_a_replay(saved.run, saved.task, address, is_surely_the_tasks=is_sure)

    def _calling_frame(self) -> Frame | None:
        frame, outermost = active_frame.get(), self._debugger.outermost
        if outermost is None:
            return None
        top = [*_outwards(frame)][-1].run if frame else None
        if top is outermost:
            return frame
        # An edit is being tried beside the run, and its routers were asked at the person's wish.
        if top and top.settings.thread == self._run.thread:
            return None
        # A bare thread does not say which task started it.
        return next((Frame(outermost, task) for task in outermost.tasks if task.started_at and not task.finished), None)

    def _lend(self, frame: Frame, call: Call, request: Request, library: Lender) -> Response | Miss:
        def use(record: Record, response: Response) -> None:
            reused = call._replace(reused=record.source)
            try:
                if response.effects:
                    repeat_effects(frame, response.effects)
            except GraphInterrupt:
                self._keep(reused, request, Response(ending="interrupted", effects=response.effects))
                raise
            self._keep(reused, request, response)

        return library.lend(request, call.key, call.seat, use)

    def _live(self, frame: Frame, call: Call, request: Request) -> Live:
        started, effects = call._replace(started=time()), list[Tree]()
        return Live(
            lambda response: self._keep(started, request, response._replace(effects=effects)),
            _in_tool(started, frame, effects) if request.kind == "tool" else nullcontext(),
        )

    def _keep(self, call: Call, request: Request, response: Response) -> None:
        ended = call._replace(
            key="" if call.kind == "tool" and call.started in self._pinned_within else call.key,
            ending=response.ending,
            seconds=max(time() - call.started, 0),
            input_tokens=response.input_tokens,
            output_tokens=response.output_tokens,
        )
        self._log.append(ended, request, response)
        self._debugger.announce()


@contextmanager
def _in_tool(call: Call, frame: Frame, effects: list[Tree]) -> Iterator[None]:
    token = _within.set((*call.within, call.started))
    try:
        with noting_effects(frame, effects):
            yield
    finally:
        _within.reset(token)


def _start_of(request: StartRun, history: History) -> str | None:
    latest = None if request.checkpoint else history.find(request.thread, "")
    return latest.checkpoint.id if latest else request.checkpoint


def _decide_after_the_run(request: Request) -> Decision | Future[Decision]:
    """A cancelled task's thread runs on. Its calls would be live even in a replay, and their results thrown away."""
    if (frame := active_frame.get()) and not frame.task.finished:
        raise Stopped
    # A finished task has left work running in the background.
    switch = last_switch()
    return switch(request) if switch else Live()


def _outwards(frame: Frame | None) -> Iterator[Frame]:
    while frame:
        yield frame
        frame = frame.task.caller or frame.run.settings.parent


def _saved_frames(frame: Frame) -> list[Frame]:
    # History knows nothing of a `@task`, or of the tasks of a subgraph that is not saved.
    return [each for each in _outwards(frame) if each.run.journal and not each.task.caller]


def _call_from(frame: Frame, request: Request) -> Call:
    frames = _saved_frames(frame)
    return Call(
        id="",
        origins=[origin(each.run.checkpoint.id, each.task.id) for each in frames],
        node=frames[0].run.path_of(frames[0].task),
        seat=" ".join(str(each.task.path[1]) for each in frames),
        run=frames[-1].run.id,
        kind=request.kind,
        name=request.name,
        key=key_of(request),
        ending="replied",
        started=time(),
        seconds=0,
        within=_within.get(),
    )
