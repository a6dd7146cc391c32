"""Puts a run's pins in the place of nodes' code and models' replies.

The loop knows nothing of pins. A task that starts with its writes already made goes straight to its routers, as one
does whose router failed last time. So a pinned output is only those writes, put there as the task starts.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from threading import Lock
from typing import Any

from ...checkpoint.call_records import Request, Response
from ...checkpoint.records import Checkpoint
from ...pregel.frame import Frame
from ...pregel.loop import Run
from ...pregel.task import Task
from ..calls.switch import Refused
from ..editing.fitting import SchemaMismatch
from ..protocol.pins import PINNED, Pin
from ..protocol.running import StartRun
from ..protocol.shape import NodePath
from .inquiries import refuse_lost_secret
from .outputs import routes_of, writes_of
from .replies import response_to

# A loop that a pin has made endless would run its other nodes, paid calls and all, up to the recursion limit.
_ROUNDS = 25
_MORE_ROUNDS_FACTOR = 10

_Place = tuple[NodePath, str]


class PinRefused(Refused):
    """No retry policy or error handler gets past it, and the node's own code does not run in the pin's place."""

    def __init__(self, message: str, node: NodePath) -> None:
        super().__init__(message)
        self.node = node


class ActivePins:
    def __init__(self) -> None:
        self._lock = Lock()
        self._allowed: dict[tuple[str, _Place], int] = {}
        """By thread and pin: the limit on rounds, where it has been raised."""
        self.begin(None)

    def begin(self, request: StartRun | None) -> None:
        self._thread = request.thread if request else ""
        self._pins: dict[NodePath, list[Pin]] = {}
        # A reply for one call comes before one for all.
        for pin in sorted(map(Pin.from_fields, request.pins if request else ()), key=lambda pin: not pin.call):
            self._pins.setdefault(pin.node, []).append(pin)
        self._first_steps: dict[tuple[str, _Place], str | None] = {}
        """By run and once-only pin: the checkpoint at which it applies, or None if an earlier run used it up."""
        self._rounds: dict[tuple[str, _Place], set[object]] = {}
        self._calls: Counter[tuple[str, int]] = Counter()
        self.refusal: PinRefused | None = None

    def task_started(self, run: Run, task: Task, path: NodePath) -> None:
        if task.notes and PINNED in task.notes:
            # The pin may have changed since this task was last tried.
            if "output" in task.notes[PINNED]:
                task.writes, task.values, task.routes = None, None, ()
            if task.writes is None and not task.subgraphs:
                del task.notes[PINNED]
        if not self._pins:
            return
        if task.node.cache and any(node[: len(path)] == path[: len(node)] for node in self._pins):
            # A cache would hide the pin from this run, and hand its effects to other runs.
            task.node = replace(task.node, cache=None)
        pin = next((pin for pin in self._pins.get(path, ()) if pin.kind == "output"), None)
        if pin and self._is_due(pin, run):
            sent = task.route.payload[0] if task.route.payload else None
            with self._using(pin, run, task):
                task.routes = routes_of(pin, run.program)
                task.writes = writes_of(pin, run.program, run.values, sent)
                task.values, task.pushed = None, []

    def reply_to(self, request: Request, frames: Sequence[Frame]) -> Response | None:
        """`frames` are those of the calling task and of each task around it, whose pins answer for all within them."""
        if not self._pins or request.kind not in ("chat", "text"):
            return None
        # A task that has its writes is asking its routers, which run as usual.
        callers = [frame for frame in frames if frame.task.writes is None]
        with self._lock:
            self._calls.update((frame.task.id, frame.attempt) for frame in callers)
            numbers = [self._calls[frame.task.id, frame.attempt] for frame in callers]
        for frame, number in zip(callers, numbers, strict=True):
            run, task = frame.run, frame.task
            for pin in self._pins.get(run.path_of(task), ()):
                # A subgraph that is resumed does not make its earlier calls again.
                is_used = frame is not frames[0] and pin.label in _labels_in(task.notes)
                answers_every_call = not (pin.call or pin.once)
                is_its_call = answers_every_call or (number == (pin.call or 1) and not is_used)
                if pin.kind == "reply" and is_its_call and self._is_due(pin, run):
                    with self._using(pin, callers[0].run, task, numbers[0]):
                        return response_to(request, pin)
        return None

    def _is_due(self, pin: Pin, run: Run) -> bool:
        """All the tasks of one step, such as those of a `Send`, make one visit."""
        if not pin.once:
            return True
        with self._lock:
            if (run.id, pin.place) not in self._first_steps:
                results = (result for step in _steps_since_input(run) for result in step.results)
                was_used = any(each.node == pin.node[-1] and pin.label in _labels_in(each.notes) for each in results)
                self._first_steps[run.id, pin.place] = None if was_used else run.checkpoint.id
        return self._first_steps[run.id, pin.place] == run.checkpoint.id

    @contextmanager
    def _using(self, pin: Pin, run: Run, task: Task, call: int = 1) -> Iterator[None]:
        key = (self._thread, pin.place)
        with self._lock:
            allowed = self._allowed.get(key, _ROUNDS)
            rounds = max(call, *self._count_round(pin, run))
        if rounds > allowed or self.refusal:
            raise self.refusal or self._refuse(pin, self._allow_more(key, allowed))
        try:
            refuse_lost_secret(pin)
            yield
        except SchemaMismatch as mismatch:
            raise self._refuse(pin, f"does not fit. {mismatch} Edit the pin, or turn it off.") from None
        task.notes = {**(task.notes or {}), PINNED: list(dict.fromkeys([*_labels_in(task.notes), pin.label]))}

    def _count_round(self, pin: Pin, run: Run | None) -> Iterator[int]:
        """In how many steps the pin has been used, for its own graph and for each one around that."""
        while run:
            steps = self._rounds.setdefault((run.id, pin.place), set())
            steps.add(run.checkpoint.id)
            yield len(steps)
            run = run.outer

    def _allow_more(self, key: tuple[str, _Place], allowed: int) -> str:
        self._allowed[key] = more = allowed * _MORE_ROUNDS_FACTOR
        return (
            f"has been used {allowed:,} times over, so the loop may never end. "
            f"Set the pin to the first visit only, or go on to allow {more:,} more."
        )

    def _refuse(self, pin: Pin, cause: str) -> PinRefused:
        self.refusal = PinRefused(f"The pinned {pin.kind} of {pin.node[-1]!r} {cause}", pin.node)
        return self.refusal


def _steps_since_input(run: Run) -> Iterator[Checkpoint]:
    """They are read from history, since a checkpoint that a run has loaded lacks its notes."""
    journal, id = run.journal, run.checkpoint.id
    while journal and id and (row := journal.history.find(journal.thread, journal.ns, id)):
        if row.checkpoint.source == "input":
            return
        yield row.checkpoint
        id = row.checkpoint.parent or ""


def _labels_in(notes: Mapping[str, Any] | None) -> list[str]:
    return list((notes or {}).get(PINNED, ()))
