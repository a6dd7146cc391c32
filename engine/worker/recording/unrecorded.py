"""Holds the calls of a recorded replay that have no record, until the person lets them be made or stops the run."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from itertools import count
from threading import RLock
from time import perf_counter
from typing import TYPE_CHECKING

from ...checkpoint.call_records import Call
from ...pregel.drivers import Stopped
from ..calls.library import Miss, callee_of
from ..calls.switch import Decision, Live
from ..protocol.running import CallsHeld, MakeCall, UnrecordedCall

if TYPE_CHECKING:
    from concurrent.futures import Future

    from ...pregel.task import Task


class _Wait:
    """How long one task has been kept. Several calls that are held at once count as one."""

    def __init__(self) -> None:
        self._calls, self._since, self._before = 0, 0.0, 0.0

    @property
    def seconds(self) -> float:
        return self._before + (perf_counter() - self._since if self._calls else 0)

    def count(self, calls: int) -> None:
        self._before, self._since = self.seconds, perf_counter()
        self._calls += calls


class UnrecordedCalls:
    def __init__(self, announce: Callable[[CallsHeld], None]) -> None:
        self._announce, self._lock, self._numbers = announce, RLock(), count()
        self._held: dict[int, tuple[UnrecordedCall, Future[Decision], Callable[[], Live]]] = {}
        self._waits: dict[int, _Wait] = {}
        """By the identity of each task that has been kept waiting."""
        self.begin()

    def begin(self) -> None:
        self._makes_all = self._is_stopping = False

    def hold(
        self, call: Call, miss: Miss, go_live: Callable[[], Live], tasks: Sequence[Task]
    ) -> Decision | Future[Decision]:
        """`tasks` are the one that calls and those around it."""
        from concurrent.futures import Future

        with self._lock:
            if self._is_stopping:
                raise Stopped
            if self._makes_all:
                return go_live()
            number, decision = next(self._numbers), Future[Decision]()
            title = callee_of(call.kind, call.name)
            shown = UnrecordedCall(number, tuple(call.node), title, miss.reason, tuple(miss.differences))
            self._held[number] = shown, decision, go_live
            waits = [self._waits.setdefault(id(task), _Wait()) for task in tasks]
            for wait in waits:
                wait.count(1)
            # A node's timeout may cancel it, too.
            decision.add_done_callback(partial(self._forget, number, waits))
            self._tell()
            return decision

    def make(self, request: MakeCall) -> None:
        with self._lock:
            self._makes_all |= request.number is None
            for number, (_, decision, go_live) in list(self._held.items()):
                if request.number in (None, number) and decision.set_running_or_notify_cancel():
                    decision.set_result(go_live())

    def discount(self, task: Task) -> None:
        """The time that the person took to decide is not the node's."""
        if wait := self._waits.pop(id(task), None):
            with self._lock:
                task.microseconds = max(task.microseconds - int(wait.seconds * 1e6), 0)

    def stop(self) -> None:
        with self._lock:
            self._is_stopping = True
            for _, decision, _ in list(self._held.values()):
                if decision.set_running_or_notify_cancel():
                    decision.set_exception(Stopped())

    def _forget(self, number: int, waits: list[_Wait], decision: Future[Decision]) -> None:
        with self._lock:
            for wait in waits:
                wait.count(-1)
            del self._held[number]
            self._tell()

    def _tell(self) -> None:
        self._announce(CallsHeld(next((shown for shown, _, _ in self._held.values()), None), len(self._held)))
