"""A server's workers: the one that all runs share, and an isolated one for runs that may be killing it."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from engine.worker.protocol.serving import Chunk, RunExecuted, Serve, ServedGraph, Topic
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


class WorkerPool:
    def __init__(
        self, project: Project, request: Serve, deliver: Callable[[ServingWorker, Chunk | RunExecuted | Exited], None]
    ) -> None:
        self._project, self._request, self._deliver = project, request, deliver
        self.variables = project.variables()
        self.graphs: dict[str, ServedGraph] = {}
        """As they last loaded."""
        self._secret_filters: dict[str, SecretFilter] = {}
        self._isolated: ServingWorker | None = None
        self._pause, self._is_closed = 0.0, False
        self._replaced = asyncio.Event()
        self._replace()

    async def ready(self) -> None:
        await self.shared.ready()
        self.graphs = self.shared.graphs or self.graphs

    async def query(self, topic: Topic, settings: RunSettings | None = None, **arguments: Any) -> str:
        """If the worker dies, the next one is asked. An edit is never sent twice, since it may have been made."""
        if "graph" in arguments:
            self.require(arguments["graph"])
        for _ in range(_WORKERS_WAITED_FOR):
            worker, replaced = self.shared, self._replaced
            with suppress(Unavailable):
                await worker.ready()
                if topic == "edit":
                    break
                return await worker.query(topic, settings or RunSettings(), arguments)
            with suppress(TimeoutError):
                await asyncio.wait_for(replaced.wait(), _SECONDS_FOR_A_WORKER)
        return await self.shared.query(topic, settings or RunSettings(), arguments)

    def require(self, graph: str) -> ServedGraph:
        if graph not in self.graphs:
            raise Missing(f"This server has no graph named {graph!r}. It has {', '.join(self.graphs)}.")
        return self.graphs[graph]

    def secret_filter_for(self, graph: str) -> SecretFilter:
        if graph not in self._secret_filters:
            self._secret_filters[graph] = SecretFilter(self.variables, self.require(graph).context_schema)
        return self._secret_filters[graph]

    def isolated(self) -> ServingWorker:
        """Started when it is first asked for, and so not ready at once."""
        self._isolated = self._isolated or self._start()
        return self._isolated

    def stop_isolated(self) -> None:
        if self._isolated:
            self._isolated.process.kill()
            self._isolated = None

    def close(self) -> None:
        self._is_closed = True
        for worker in filter(None, (self.shared, self._isolated)):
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

    def _take(self, worker: ServingWorker, event: Chunk | RunExecuted | Exited) -> None:
        if self._is_closed:
            return
        if isinstance(event, Exited) and worker is self._isolated:
            asyncio.get_running_loop().call_later(
                _FIRST_PAUSE if worker.has_served else _LONGEST_PAUSE, self._forget_isolated, worker
            )
        elif isinstance(event, Exited) and worker is self.shared and self.graphs:
            self._replace_later(worker.failure.message if worker.failure else "")
        elif isinstance(event, RunExecuted):
            self._pause = 0
        self._deliver(worker, event)

    def _forget_isolated(self, worker: ServingWorker) -> None:
        if self._isolated is worker:
            self._isolated = None

    def _replace_later(self, cause: str) -> None:
        """Backs off exponentially while workers keep dying early, without having ended a run."""
        died_young = time.monotonic() - self._started < _LONGEST_PAUSE
        pause = self._pause if died_young else 0
        self._pause = min(max(2 * pause, _FIRST_PAUSE), _LONGEST_PAUSE)
        _log.warning("%s Another worker starts in %g s.", cause, pause)
        asyncio.get_running_loop().call_later(pause, self._try_to_replace)

    def _try_to_replace(self) -> None:
        try:
            self._replace()
        except StepgraphError as error:
            self._started = time.monotonic()
            self._replace_later(str(error))
