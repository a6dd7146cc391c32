"""`stepgraph export`."""

from pathlib import Path

from studio.cli.shapes import shape_of
from studio.project.project import Project
from studio.runner.exporting import export_shape


def export_project(project: Project, graph: str | None, output: Path) -> int:
    shape, was_built = shape_of(project, graph)
    export_shape(shape, output)
    return 0 if was_built else 1
