"""A serving worker, seen from the server's event loop."""

import asyncio
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import count
from typing import Any

from engine.worker.protocol.faults import Failure
from engine.worker.protocol.loading import LoadFailed
from engine.worker.protocol.running import Printed
from engine.worker.protocol.serving import Chunk, Query, QueryAnswered, RunExecuted, Serve, ServedGraph, Serving, Topic
from engine.worker.protocol.settings import RunSettings
from engine.worker.protocol.wire import Event
from studio.errors import StepgraphError, WrongCall
from studio.project.project import Project
from studio.runner.failures import report_of
from studio.runner.serving.answers import AnswerCache
from studio.runner.serving.refusals import Missing, Unavailable
from studio.runner.workers.worker import Exited, Worker
from studio.source.reading.inferred_edges import with_inferred_edges

_FAULTS = {"missing": Missing, "refused": WrongCall, "failed": StepgraphError}


class ServingWorker:
    def __init__(
        self,
        project: Project,
        request: Serve,
        variables: dict[str, str],
        deliver: Callable[["ServingWorker", Chunk | RunExecuted | Exited], None],
    ) -> None:
        self._project, self._deliver, self._loop = project, deliver, asyncio.get_running_loop()
        self.graphs: dict[str, ServedGraph] = {}
        """Empty unless it is ready for work."""
        self.has_served = False
        self.cache = AnswerCache()
        """It ends with the worker, since the next may load other code."""
        self.failure: Failure | None = None
        self._settled = asyncio.Event()
        self._numbers = count()
        self._answers: dict[int, asyncio.Future[QueryAnswered]] = {}
        self.process = Worker(project.python(), variables, self._receive)
        self.process.send(request)

    async def ready(self) -> None:
        await self._settled.wait()
        if self.failure:
            raise Unavailable(report_of(self.failure, self._project, with_traceback=False))

    async def query(self, topic: Topic, settings: RunSettings, arguments: dict[str, Any]) -> str:
        await self.ready()
        number = next(self._numbers)
        self._answers[number] = self._loop.create_future()
        self.process.send(Query(number, topic, arguments, settings))
        answer = await self._answers[number]
        if answer.fault:
            raise _FAULTS[answer.fault](answer.text)
        return answer.text

    def _receive(self, process: Worker, event: Event | Exited) -> None:
        if isinstance(event, Printed):
            with suppress(OSError):
                print(event.text, end="", file=sys.stderr, flush=True)
            return
        # The loop is closed once the server has ended.
        with suppress(RuntimeError):
            self._loop.call_soon_threadsafe(self._take, event)

    def _take(self, event: Event | Exited) -> None:
        match event:
            case Serving():
                drawn = {name: with_inferred_edges(each.shape) for name, each in event.graphs.items()}
                self.graphs = {name: replace(each, shape=drawn[name]) for name, each in event.graphs.items()}
                self.has_served = True
                self._settled.set()
            case LoadFailed():
                self.failure = event.failure
            case QueryAnswered() if not (waiting := self._answers.pop(event.number)).cancelled():
                waiting.set_result(event)
            case Exited():
                self.graphs, self.failure = {}, self.failure or Failure(f"The worker's Python {event.how}.")
                self._settled.set()
                for waiting in (each for each in self._answers.values() if not each.cancelled()):
                    waiting.set_exception(Unavailable(f"{self.failure.message} Try again."))
                self._deliver(self, event)
            case Chunk() | RunExecuted():
                self._deliver(self, event)
