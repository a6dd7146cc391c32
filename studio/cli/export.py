"""`stepgraph export`."""

import sys
from pathlib import Path

from studio.cli.loading import loaded_runner
from studio.project.project import Project
from studio.runner.exporting import export_shape


def export_project(project: Project, graph: str | None, output: Path) -> None:
    with loaded_runner(project, graph, sys.stderr) as (_, loaded):
        export_shape(loaded.shape, output)
