"""Describes a project to a worker, as the first request that it is sent."""

from collections.abc import Iterable

from engine.worker.protocol.loading import Load
from engine.worker.protocol.serving import Serve
from studio.project.project import Project


def request_to_load(project: Project, graph: str | None, history: str) -> Load:
    entry = project.entry(graph)
    return Load(str(project.root), _paths(project), entry.source, entry.name, history, project.store().model_dump())


def request_to_serve(project: Project, graphs: Iterable[str]) -> Serve:
    """An empty name stands for the graph of a lone file."""
    entries = {name: project.entry(name or None) for name in graphs}
    sources = {name: [entry.source, *filter(None, [entry.name])] for name, entry in entries.items()}
    return Serve(str(project.root), _paths(project), sources, project.history, project.store().model_dump())


def _paths(project: Project) -> list[str]:
    return [str(path) for path in project.import_paths()]
