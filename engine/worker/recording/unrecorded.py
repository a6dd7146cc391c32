"""Holds the calls of a recorded replay that have no record, until the person lets them be made or stops the run."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import count
from threading import RLock
from typing import TYPE_CHECKING

from ...checkpoint.call_records import Call
from ...pregel.drivers import Stopped
from ..calls.library import Miss, callee_of
from ..calls.switch import Decision, Live
from ..protocol.running import CallsHeld, MakeCall, UnrecordedCall

if TYPE_CHECKING:
    from concurrent.futures import Future


class UnrecordedCalls:
    def __init__(self, announce: Callable[[CallsHeld], None]) -> None:
        self._announce, self._lock, self._numbers = announce, RLock(), count()
        self._held: dict[int, tuple[UnrecordedCall, Future[Decision], Callable[[], Live]]] = {}
        self.begin()

    def begin(self) -> None:
        self._makes_all = self._is_stopping = False

    def hold(self, call: Call, miss: Miss, go_live: Callable[[], Live]) -> Decision | Future[Decision]:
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
            # A node's timeout may cancel it, too.
            decision.add_done_callback(partial(self._forget, number))
            self._tell()
            return decision

    def make(self, request: MakeCall) -> None:
        with self._lock:
            self._makes_all |= request.number is None
            for number, (_, decision, go_live) in list(self._held.items()):
                if request.number in (None, number) and decision.set_running_or_notify_cancel():
                    decision.set_result(go_live())

    def stop(self) -> None:
        with self._lock:
            self._is_stopping = True
            for _, decision, _ in list(self._held.values()):
                if decision.set_running_or_notify_cancel():
                    decision.set_exception(Stopped())

    def _forget(self, number: int, decision: Future[Decision]) -> None:
        with self._lock:
            del self._held[number]
            self._tell()

    def _tell(self) -> None:
        self._announce(CallsHeld(next((shown for shown, _, _ in self._held.values()), None), len(self._held)))
