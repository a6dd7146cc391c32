"""`stepgraph check`."""

from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace

from engine.worker.protocol.loading import Loaded, LoadFailed
from engine.worker.protocol.shape import GraphShape, Place
from studio.analysis import check_graph
from studio.cli.terminal import say, warn
from studio.errors import StepgraphError
from studio.printable import one_line
from studio.project.project import Project
from studio.runner.failures import place_text, report_of
from studio.runner.runner import Runner
from studio.runner.sketching import sketch_of
from studio.source.sketch import graphs_in


def check_project(project: Project, graph: str | None) -> int:
    """Prints each fault once, though several graphs may share the code that has it. Returns the exit status."""
    if graph is not None:
        project.entry(graph)
    graphs: list[str | None] = [graph] if graph is not None else [*project.graph_names()] or [None]
    faults: set[str] = set()
    for name in graphs:
        outcome = _load(project, name)
        if name is None:
            graphs += _siblings(project, outcome)
        for fault in _faults(project, name, outcome):
            if fault not in faults:
                faults.add(fault)
                say(one_line(fault))
    if not faults:
        warn("No faults found.")
    return 1 if faults else 0


def _load(project: Project, graph: str | None) -> Loaded | LoadFailed:
    with closing(Runner(replace(project, keeps_history=False), graph)) as runner:
        runner.load()
        while not isinstance(event := runner.wait(), Loaded | LoadFailed):
            pass
        return event


def _siblings(project: Project, outcome: Loaded | LoadFailed) -> list[str]:
    """The other graphs in a lone file."""
    if isinstance(outcome, Loaded):
        return [name for name in outcome.siblings if name != outcome.name]
    with suppress(StepgraphError):
        return graphs_in(project.path, project.root)
    return []


def _faults(project: Project, graph: str | None, outcome: Loaded | LoadFailed) -> Iterator[str]:
    whole = Place(str(project.path), 1)
    if isinstance(outcome, Loaded):
        shape = outcome.shape
    else:
        lines = report_of(outcome.failure, project, with_traceback=False).splitlines()
        # An indented line is a command, which a full stop would spoil.
        ended = (line if line.endswith((".", "?", ":")) or line[0] == " " else f"{line}." for line in lines if line)
        report = " ".join(map(str.strip, ended))
        is_placed = outcome.failure.place or report.startswith(str(project.path))
        yield report if is_placed else f"{place_text(whole, project)}: {report}"
        shape = _sketch(project, graph)
    for gap in shape.gaps:
        warn(f"{place_text(gap.place, project)}: not checked. {gap.reason}")
    for finding in check_graph(shape):
        yield f"{place_text(finding.place or whole, project)}: {finding.message}"


def _sketch(project: Project, graph: str | None) -> GraphShape:
    """Empty where the source cannot be read either: the failure to load has said why."""
    with suppress(StepgraphError):
        return sketch_of(project, graph)
    return GraphShape()
