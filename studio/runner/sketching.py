"""Reads a project's graph from its source, for when a worker cannot say what is built."""

from engine.worker.protocol.shape import GraphShape
from studio.project.project import Project
from studio.source.sketch import sketch_graph


def sketch_of(project: Project, graph: str | None) -> GraphShape:
    entry = project.entry(graph)
    return sketch_graph(entry.source, entry.name, project.root, *project.import_paths())
