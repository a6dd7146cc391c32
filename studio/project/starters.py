"""The projects that ship with the app: examples to try, and templates to start from."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from studio.bundled import EXAMPLES, RESOURCES
from studio.errors import StepgraphError, WrongCall
from studio.project.home import examples_folder
from studio.project.trust import set_trusted

Imports = Literal["engine", "langgraph"]


@dataclass(frozen=True)
class ProjectTemplate:
    key: str
    title: str
    description: str


@dataclass(frozen=True)
class Example:
    folder: str
    title: str
    description: str


ALL_EXAMPLES = (
    Example("support_agent", "Support agent", "A tool loop, a subgraph, and a refund that waits for your approval."),
    Example("chatbot", "Chatbot", "Remembers within a thread, and pauses before it uses a tool."),
    Example("counter", "Counter", "Two nodes and a loop: the smallest graph worth stepping through."),
    Example("three_bugs", "Three bugs", "An invoice that comes out wrong, with no error. Find out why."),
    Example("agent_loop", "Agent loop", "Forces its first tool, trims its steps, and answers in a schema."),
    Example("supervisor", "Supervisor", "Hands a question to two specialists, each a subgraph."),
    Example("map_reduce", "Map-reduce", "Writes the sections of a briefing side by side."),
    Example("memory", "Long-term memory", "Keeps what you tell it in the store, across threads."),
)
PROJECT_TEMPLATES = (
    ProjectTemplate("blank", "Blank", "One node, to build on."),
    ProjectTemplate("chatbot", "Chatbot", "A model that remembers the conversation."),
    ProjectTemplate("react", "ReAct agent", "A model that calls tools in a loop until it can answer."),
    ProjectTemplate("approval", "Approval", "A draft that waits for a person to approve it or ask for changes."),
    ProjectTemplate("map-reduce", "Map-reduce", "One task for each item, run side by side and then combined."),
    ProjectTemplate("multi-agent", "Multi-agent", "A supervisor that hands work to a researcher and a writer."),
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
        _write(folder, _files_in(EXAMPLES / inside.parts[0]))
    return examples_folder() / inside


def create_project(folder: Path, template: str = "blank", imports: Imports = "engine") -> None:
    if template not in (keys := [each.key for each in PROJECT_TEMPLATES]):
        raise WrongCall(f"There is no template named {template!r}. Choose from: {', '.join(keys)}.")
    templates = RESOURCES / "templates"
    files = _files_in(templates / "common") | _files_in(templates / template)
    # A real .gitignore here would also decide what goes into our own wheel.
    files[".gitignore"] = files.pop("gitignore")
    for name in (name for name in files if name.endswith(".py")):
        files[name] = re.sub(rb"(?m)^from engine\b", f"from {imports}".encode(), files[name])
    _write(folder, files)


def _files_in(folder: Path) -> dict[str, bytes]:
    return {file.name: file.read_bytes() for file in folder.iterdir() if file.is_file()}


def _write(folder: Path, files: dict[str, bytes]) -> None:
    try:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise StepgraphError(f"{folder}: is not empty. A new project needs a new or empty folder.")
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            # Exclusive, so that a file that has appeared in the meantime is not replaced.
            with (folder / name).open("xb") as file:
                file.write(content)
    except OSError as error:
        raise StepgraphError(f"{folder}: cannot be written ({error.strerror}).") from error
    # All that it holds is ours.
    set_trusted(folder)
