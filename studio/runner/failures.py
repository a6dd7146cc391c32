"""Words a failure the same way in every front."""

from engine.worker.protocol import Failure
from engine.worker.shape import START, Place
from studio.project.project import Project


def place_text(place: Place, project: Project) -> str:
    return f"{project.shown_path(place.file)}:{place.line}"


def advice_for(failure: Failure, project: Project) -> str:
    if failure.message.startswith("ModuleNotFoundError: No module named"):
        return f"Install it for {project.python()}, or give the project a .venv that has it."
    return ""


def report_of(failure: Failure, project: Project, *, with_traceback: bool) -> str:
    place = f"{place_text(failure.place, project)}: " if failure.place else ""
    node = f"{' › '.join(failure.node)} failed: " if failure.node and failure.node != (START,) else ""
    parts = (
        failure.traceback.rstrip() * with_traceback,
        f"{place}{node}{failure.message}",
        advice_for(failure, project),
    )
    return "\n".join(filter(None, parts))
