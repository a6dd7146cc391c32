"""A graph's shape, for the commands that do not need to run it."""

import sys
from dataclasses import replace

from engine.worker.protocol.shape import GraphShape
from studio.cli.loading import loaded_runner
from studio.cli.terminal import warn
from studio.errors import StepgraphError, WrongCall
from studio.project.project import Project
from studio.runner.sketching import sketch_of


def shape_of(project: Project, graph: str | None) -> tuple[GraphShape, bool]:
    """The graph as it is built or else, saying why, as its source reads; and whether it was built."""
    try:
        with loaded_runner(replace(project, keeps_history=False), graph, sys.stderr) as (_, loaded):
            return loaded.shape, True
    except WrongCall:
        raise
    except StepgraphError as failure:
        try:
            shape = sketch_of(project, graph or next(iter(project.graph_names()), None))
        except StepgraphError:
            raise failure from None
        warn(f"The graph does not load, so it was read from its source. {failure}")
        return shape, False
