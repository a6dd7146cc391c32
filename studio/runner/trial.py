"""Runs one node alone, in a worker of its own: a paused run stays paused, and a crash or a hang costs nothing."""

from collections.abc import Callable

from engine.worker.protocol.faults import Failure
from engine.worker.protocol.inquiries import NodeTried, TryNode, Unanswered
from studio.project.project import Project
from studio.runner.runner import Runner


class Trial:
    """As with a runner, a front calls `poll` when it is woken."""

    def __init__(self, project: Project, graph: str | None, request: TryNode, wake: Callable[[], None]) -> None:
        self.result: NodeTried | None = None
        self._runner = Runner(project, graph, wake)
        self._runner.load()
        self._runner.ask(request, self._take)

    def poll(self) -> None:
        for _ in self._runner.poll():
            pass

    def close(self) -> None:
        self._runner.close()

    def _take(self, answer: NodeTried | Unanswered) -> None:
        if isinstance(answer, Unanswered):
            unloaded = self._runner.load_failed
            answer = NodeTried(failure=unloaded.failure if unloaded else Failure(answer.reason))
        self.result = answer
