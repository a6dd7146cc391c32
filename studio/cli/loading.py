"""Getting a graph loaded, and waiting on it, for a command that has nothing else to do."""

import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TextIO, TypeVar

from engine.worker.protocol.loading import Loaded, LoadFailed
from engine.worker.protocol.running import Printed, Streamed
from studio.cli.tokens import TokenPrinter
from studio.errors import StepgraphError, WrongCall
from studio.project.project import Project
from studio.runner.failures import report_of
from studio.runner.runner import Runner

Wanted = TypeVar("Wanted")


def only_graph(project: Project, graph: str | None) -> str | None:
    """None where the graph has to be loaded before it has a name."""
    names = project.graph_names()
    if graph is None and len(names) > 1:
        raise WrongCall(f"{project.path} has several graphs. Choose one with --graph: {', '.join(names)}.")
    graph = graph or next(iter(names), None)
    project.entry(graph)
    return graph


@contextmanager
def loaded_runner(project: Project, graph: str | None, printed: TextIO) -> Iterator[tuple[Runner, Loaded]]:
    graph = only_graph(project, graph)
    with closing(Runner(project, graph)) as runner:
        runner.load()
        loaded = wait_for(runner, Loaded, printed)
        if graph is None and len(loaded.siblings) > 1:
            others = ", ".join(name for name in loaded.siblings if name != loaded.name)
            print(f"Using {loaded.name}. To use {others} instead, pass --graph.", file=sys.stderr)
        yield runner, loaded


def wait_for(runner: Runner, wanted: type[Wanted], printed: TextIO) -> Wanted:
    tokens = TokenPrinter(printed)
    while not isinstance(event := runner.wait(), wanted):
        if isinstance(event, Streamed):
            tokens.show(event)
        elif isinstance(event, Printed):
            tokens.end_line()
            print(event.text, end="", file=printed, flush=True)
        elif isinstance(event, LoadFailed):
            raise StepgraphError(report_of(event.failure, runner.project, with_traceback=False))
    tokens.end_line()
    return event
