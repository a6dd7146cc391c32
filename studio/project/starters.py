"""The projects that ship with the app: examples to try, and a template to start from."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from studio.bundled import EXAMPLES, RESOURCES
from studio.errors import StepgraphError
from studio.project.home import examples_folder


@dataclass(frozen=True)
class Example:
    folder: str
    title: str
    description: str


ALL_EXAMPLES = (
    Example("support_agent", "Support agent", "A tool loop, a subgraph, and a refund that waits for your approval."),
    Example("chatbot", "Chatbot", "Remembers within a thread, and pauses before it uses a tool."),
    Example("counter", "Counter", "Two nodes and a loop: the smallest graph worth stepping through."),
)
SAMPLE_INPUT = "input.json"
"""Beside a project's manifest, this file fills the input form for a first run."""


def own_copy(path: Path) -> Path:
    """The path itself or, if it lies in a bundled example, its place in the user's copy, which is made once."""
    if not path.is_relative_to(EXAMPLES.resolve()):
        return path
    inside = path.relative_to(EXAMPLES.resolve())
    folder = examples_folder() / inside.parts[0]
    if not folder.exists():
        _copy(EXAMPLES / inside.parts[0], folder)
    return examples_folder() / inside


def create_project(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise StepgraphError(f"{folder}: is not empty. A new project needs a new or empty folder.")
    _copy(RESOURCES / "templates" / "blank", folder)


def _copy(source: Path, folder: Path) -> None:
    try:
        # Contents only: the installed files may be read-only.
        for file in (file for file in source.iterdir() if file.is_file()):
            folder.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, folder / file.name)
    except OSError as error:
        raise StepgraphError(f"{folder}: cannot be written ({error.strerror}).") from error
