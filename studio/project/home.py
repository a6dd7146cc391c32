"""Where Stepgraph keeps its own files. Nothing but node positions is written beside a project's code."""

import os
from hashlib import sha256
from pathlib import Path

import platformdirs

from studio.errors import StepgraphError

_OVERRIDE = "STEPGRAPH_HOME"


def home() -> Path:
    return Path(os.environ.get(_OVERRIDE) or platformdirs.user_data_path("stepgraph", appauthor=False)).absolute()


def examples_folder() -> Path:
    """Where examples are copied to. They become the user's own work, so they go among their documents."""
    return home() / "examples" if os.environ.get(_OVERRIDE) else platformdirs.user_documents_path() / "Stepgraph"


def intents_folder() -> Path:
    """Where an edit of several files is noted while it is being made."""
    return home() / "intents"


def data_folder_path(project: Path) -> Path:
    digest = sha256(os.fsencode(project)).hexdigest()[:12]
    named_for = project.parent if project.suffix.lower() == ".json" else project
    return home() / "projects" / f"{named_for.stem[:40]}-{digest}"


def data_folder(project: Path) -> Path:
    """The folder for one project's history and settings. It is made if need be, for the user's eyes only."""
    folder = data_folder_path(project)
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise StepgraphError(
            f"{folder}: history cannot be kept here ({error.strerror}). Set {_OVERRIDE} to a writable folder."
        ) from error
    return folder
