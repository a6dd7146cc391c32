"""The fixture `load`, which gives a runner that waits for its worker."""

import pytest

from engine.worker.protocol.loading import Loaded, LoadFailed
from engine.worker.protocol.running import Proceed, RunEnded, RunPaused, StartRun
from studio.project.project import find_project
from studio.runner.runner import Runner
from studio.runner.threads.thread import Thread


class Driver(Runner):
    def until(self, *wanted):
        while not isinstance(event := self.wait(), wanted):
            assert not isinstance(event, LoadFailed), event.failure
        return event

    def start(self, input=None, **options):
        self.submit(StartRun("t", [] if input is None else [input], **options))
        return self.until(RunEnded, RunPaused)

    def go(self, pace="continue", **course):
        self.proceed(Proceed(pace, **course))
        return self.until(RunEnded, RunPaused)

    @property
    def thread(self):
        return Thread(self.catalogue.history, "t")

    @property
    def values(self):
        thread = self.thread
        return thread.values(thread.latest)


@pytest.fixture
def load():
    """Loads a project in a real worker."""
    runners = []

    def load(path, graph=None, python=None):
        runners.append(runner := Driver(find_project(path, python), graph))
        runner.load()
        runner.until(Loaded)
        return runner

    yield load
    for runner in runners:
        runner.close()
