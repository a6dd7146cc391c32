"""Turns an exception into what its author needs: the cause, their own line, and a traceback with none of ours."""

from __future__ import annotations

import os
import re
import sys
import traceback
from pathlib import Path

from ..pregel.program import Site
from .protocol.faults import Failure
from .protocol.shape import NodePath, Place
from .secrets import without_secrets

_ENGINE_FOLDER = str(Path(__file__).parent.parent) + os.sep
_STANDARD_FOLDER = os.path.dirname(os.__file__) + os.sep
_NOT_THE_USERS = (_ENGINE_FOLDER, _STANDARD_FOLDER, os.path.join(sys.base_prefix, "DLLs"))
_INSTALLED = re.compile(r"[/\\](?:site|dist)-packages(?:[/\\]|$)")
# The engine starts a message with the builder call that is at fault, where no frame would show it.
_PLACED_MESSAGE = re.compile(r"(.+?\.pyw?):(\d+): (.*)", re.DOTALL)
_UNSERVED_NAME = re.compile(r"cannot import name '(\w+)' from '(?:_stepgraph_engine|langgraph)([\w.]*)'")
_LONGEST_MESSAGE = 5_000
_MOST_FRAMES = 60


class Refusal(Exception):
    """A request that cannot be met. Its message is all there is to say."""


def is_project_file(file: str, root: Path) -> bool:
    return Path(file).is_relative_to(root) and not is_library_file(file)


def is_library_file(file: str) -> bool:
    """Installed, standard or the engine's. Being under the project's root is no test: an environment may be too."""
    return file.startswith(_NOT_THE_USERS) or bool(_INSTALLED.search(file))


def describe_failure(error: BaseException, root: Path, node: NodePath = (), site: Site | None = None) -> Failure:
    if isinstance(error, Refusal):
        return Failure(without_secrets(str(error)))
    report = traceback.TracebackException.from_exception(error)
    _keep_users_frames(report)
    frames = [frame for frame in report.stack if is_project_file(frame.filename, root)] or report.stack
    place = Place(*site) if site else None
    if frames:
        place = Place(frames[-1].filename, frames[-1].lineno or 1)
    cause = str(report)
    if isinstance(error, SyntaxError) and error.filename and _is_source_file(error.filename):
        place, cause = Place(error.filename, error.lineno or 1), error.msg
    elif (placed := _PLACED_MESSAGE.fullmatch(cause)) and _is_source_file(placed[1]):
        place, cause = Place(placed[1], int(placed[2])), placed[3]
    elif unserved := _UNSERVED_NAME.match(cause):
        cause = f"Stepgraph's engine does not provide langgraph{unserved[2]}.{unserved[1]}."
    elif isinstance(error, SystemExit):
        cause = f"the code called sys.exit({'' if error.code is None else repr(error.code)})"
    # Secrets go first, since one that has been cut is no longer known.
    message = without_secrets(f"{type(error).__name__}: {cause}".removesuffix(": "))
    lines = without_secrets("".join(report.format())) if report.stack else ""
    return Failure(message[:_LONGEST_MESSAGE], place, lines[: _LONGEST_MESSAGE * 10], node)


def _is_source_file(name: str) -> bool:
    """A node that parses or tests generated code raises errors that name `<string>`, or quote another file's line."""
    return os.path.isabs(name) and os.path.isfile(name)


def _keep_users_frames(report: traceback.TracebackException) -> None:
    frames = list(report.stack)
    # Whatever lies above the engine's first frame, such as a thread pool, only leads to it.
    while frames and (_is_engine_file(frames[0].filename) or _is_standard_file(frames[0].filename)):
        frames.pop(0)
    report.stack[:] = [frame for frame in frames if not _is_engine_file(frame.filename)][-_MOST_FRAMES:]
    vars(report)["__notes__"] = None
    for linked in (report.__cause__, report.__context__, *(getattr(report, "exceptions", None) or ())):
        if linked:
            _keep_users_frames(linked)


def _is_engine_file(file: str) -> bool:
    """The import system's frozen modules count too, since the engine imports the project through them."""
    return file.startswith((_ENGINE_FOLDER, "<frozen "))


def _is_standard_file(file: str) -> bool:
    return file.startswith(_STANDARD_FOLDER) and not _INSTALLED.search(file)
