"""Words a failure the same way in every front."""

from contextlib import suppress

from engine.constants import START
from engine.worker.protocol.faults import Failure
from engine.worker.protocol.shape import Place
from studio.errors import StepgraphError
from studio.project.needs import MissingPackage, MissingVariable, missing_package, missing_variable
from studio.project.project import Project
from studio.wording import path_text


def place_text(place: Place, project: Project) -> str:
    return f"{project.shown_path(place.file)}:{place.line}"


def need_in(failure: Failure, project: Project) -> MissingPackage | MissingVariable | None:
    if not project.has_code:
        return None
    # A manifest that cannot be read has a failure of its own.
    with suppress(StepgraphError):
        message = failure.message
        return missing_package(message, project) or missing_variable(message, failure.traceback, project)
    return None


def advice_for(failure: Failure, project: Project) -> str:
    need = need_in(failure, project)
    return f"{need.advice}\n  {need.command}" if isinstance(need, MissingPackage) else need.advice if need else ""


def report_of(failure: Failure, project: Project, *, with_traceback: bool) -> str:
    place = f"{place_text(failure.place, project)}: " if failure.place else ""
    node = f"{path_text(failure.node)} failed: " if failure.node and failure.node != (START,) else ""
    parts = (
        failure.traceback.rstrip() * with_traceback,
        f"{place}{node}{failure.message}",
        advice_for(failure, project),
    )
    return "\n".join(filter(None, parts))
