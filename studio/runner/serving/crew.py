"""A server's workers: the one that all runs share, and one apart for those that may be what keeps killing it."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from engine.worker.protocol.serving import Chunk, RunCarried, Serve, ServedGraph, Topic
from engine.worker.protocol.settings import RunSettings
from studio.errors import StepgraphError
from studio.project.project import Project
from studio.runner.overrides.secret_filter import SecretFilter
from studio.runner.serving.refusals import Missing, Unavailable
from studio.runner.serving.worker import ServingWorker
from studio.runner.workers.worker import Exited

_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 30.0
_WORKERS_WAITED_FOR, _SECONDS_FOR_A_WORKER = 2, 5

_log = logging.getLogger(__name__)


class Crew:
    def __init__(
        self, project: Project, request: Serve, deliver: Callable[[ServingWorker, Chunk | RunCarried | Exited], None]
    ) -> None:
        self._project, self._request, self._deliver = project, request, deliver
        self.variables = project.variables()
        self.graphs: dict[str, ServedGraph] = {}
        """As they last loaded."""
        self._secret_filters: dict[str, SecretFilter] = {}
        self._apart: ServingWorker | None = None
        self._pause, self._is_closed = 0.0, False
        self._replaced = asyncio.Event()
        self._replace()

    async def ready(self) -> None:
        await self.shared.ready()
        self.graphs = self.shared.graphs or self.graphs

    async def consult(self, topic: Topic, settings: RunSettings | None = None, **arguments: Any) -> str:
        """If the worker dies, the next one is asked. An edit is never sent twice, since it may have been made."""
        if "graph" in arguments:
            self.require(arguments["graph"])
        for _ in range(_WORKERS_WAITED_FOR):
            worker, replaced = self.shared, self._replaced
            with suppress(Unavailable):
                await worker.ready()
                if topic == "edit":
                    break
                return await worker.consult(topic, settings or RunSettings(), arguments)
            with suppress(TimeoutError):
                await asyncio.wait_for(replaced.wait(), _SECONDS_FOR_A_WORKER)
        return await self.shared.consult(topic, settings or RunSettings(), arguments)

    def require(self, graph: str) -> ServedGraph:
        if graph not in self.graphs:
            raise Missing(f"This server has no graph named {graph!r}. It has {', '.join(self.graphs)}.")
        return self.graphs[graph]

    def secret_filter_for(self, graph: str) -> SecretFilter:
        if graph not in self._secret_filters:
            self._secret_filters[graph] = SecretFilter(self.variables, self.require(graph).context_schema)
        return self._secret_filters[graph]

    def apart(self) -> ServingWorker:
        """Started when it is first asked for, and so not ready at once."""
        self._apart = self._apart or self._start()
        return self._apart

    def dismiss_apart(self) -> None:
        if self._apart:
            self._apart.process.kill()
            self._apart = None

    def close(self) -> None:
        self._is_closed = True
        for worker in filter(None, (self.shared, self._apart)):
            worker.process.kill()
            worker.process.join()

    def _start(self) -> ServingWorker:
        return ServingWorker(self._project, self._request, self.variables, self._take)

    def _replace(self) -> None:
        if not self._is_closed:
            self._started = time.monotonic()
            self.shared = self._start()
            self._replaced.set()
            self._replaced = asyncio.Event()

    def _take(self, worker: ServingWorker, event: Chunk | RunCarried | Exited) -> None:
        if self._is_closed:
            return
        if isinstance(event, Exited) and worker is self._apart:
            asyncio.get_running_loop().call_later(
                _FIRST_PAUSE if worker.has_served else _LONGEST_PAUSE, self._bury, worker
            )
        elif isinstance(event, Exited) and worker is self.shared and self.graphs:
            self._replace_later(worker.failure.message if worker.failure else "")
        elif isinstance(event, RunCarried):
            self._pause = 0
        self._deliver(worker, event)

    def _bury(self, worker: ServingWorker) -> None:
        if self._apart is worker:
            self._apart = None

    def _replace_later(self, cause: str) -> None:
        """At once the first time, and after ever longer pauses while workers die young, having ended no run."""
        is_young = time.monotonic() - self._started < _LONGEST_PAUSE
        pause, self._pause = self._pause * is_young, min(max(self._pause * is_young * 2, _FIRST_PAUSE), _LONGEST_PAUSE)
        _log.warning("%s Another worker starts in %g s.", cause, pause)
        asyncio.get_running_loop().call_later(pause, self._try_to_replace)

    def _try_to_replace(self) -> None:
        try:
            self._replace()
        except StepgraphError as error:
            self._started = time.monotonic()
            self._replace_later(str(error))
