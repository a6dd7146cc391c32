"""A project's saved tests: one JSON file each, and beside them the module through which pytest runs them."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from string import Template

from engine.worker.protocol.shape import GraphShape, NodePath
from engine.worker.transcripts.document import Unreadable, as_text, document_of, transcript_in
from engine.worker.transcripts.transcript import Transcript, steps_within
from studio.bundled import RESOURCES
from studio.errors import StepgraphError, WrongCall
from studio.files import write_atomically
from studio.project.project import Project
from studio.runner.replay.stand_ins import without_secrets

_LARGEST_FILE, _LONGEST_NAME = 200_000_000, 48
Edge = tuple[NodePath, NodePath]


@dataclass(frozen=True)
class SavedTest:
    file: Path

    @property
    def name(self) -> str:
        return self.file.stem

    def read(self, project: Project) -> Transcript:
        place = project.shown_path(str(self.file))
        try:
            if self.file.stat().st_size > _LARGEST_FILE:
                raise Unreadable(f"it is larger than {_LARGEST_FILE // 10**6} MB.")
            return transcript_in(self.file.read_bytes())
        except OSError as error:
            raise StepgraphError(f"{place}: cannot be read ({error.strerror}).") from error
        except Unreadable as error:
            raise StepgraphError(f"{place}: {error}") from error

    def write(self, project: Project, transcript: Transcript) -> None:
        text = as_text(document_of(without_secrets(transcript, project.variables())))
        try:
            self.file.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(self.file, text.encode())
            _add_pytest_module(project)
        except OSError as error:
            raise StepgraphError(f"{self.file}: cannot be written ({error.strerror}).") from error


@dataclass(frozen=True)
class Coverage:
    """The nodes and the edges that some test comes to."""

    nodes: frozenset[NodePath] = frozenset()
    edges: frozenset[Edge] = frozenset()

    @classmethod
    def of(cls, transcripts: Iterable[Transcript]) -> "Coverage":
        steps = [each for transcript in transcripts for each in steps_within(transcript.steps)]
        return cls(
            frozenset((*within, task.node) for within, step in steps for task in step.tasks),
            frozenset(((*at, each.source), (*at, each.target)) for at, step in steps for each in step.choices),
        )

    def nodes_missed_in(self, shape: GraphShape, within: NodePath = ()) -> list[NodePath]:
        missed = []
        for node in shape.nodes:
            path = (*within, node.id)
            missed += [path] if path not in self.nodes else []
            missed += self.nodes_missed_in(node.subgraph, path) if node.subgraph else []
        return missed

    def edges_missed_in(self, shape: GraphShape, within: NodePath = ()) -> list[Edge]:
        edges = dict.fromkeys(((*within, edge.source), (*within, edge.target)) for edge in shape.edges)
        inner = (self.edges_missed_in(node.subgraph, (*within, node.id)) for node in shape.nodes if node.subgraph)
        return [*(edge for edge in edges if edge not in self.edges), *(edge for each in inner for edge in each)]


def tests_folder(project: Project) -> Path:
    """Several lone files may share a folder, and each is a project."""
    return project.root / "tests" / ("threads" if project.has_manifest else f"{project.path.stem}_threads")


def saved_tests(project: Project) -> list[SavedTest]:
    files = sorted(tests_folder(project).glob("*.json"))
    return [SavedTest(file) for file in files if not file.name.startswith(".")]


def save_test(project: Project, transcript: Transcript, title: str, name: str | None = None) -> SavedTest:
    """It is named after the title unless a name is given, and never takes the place of another test."""
    taken = {test.name.casefold() for test in saved_tests(project)}
    if name is None:
        words = re.sub(r"[\W_]+", "-", unicodedata.normalize("NFC", title).lower())[:_LONGEST_NAME].strip("-")
        # Windows keeps a few short names, such as "con", for devices.
        stem = words if len(words) > 4 else f"thread-{words}".rstrip("-")
        name = next(each for n in count(1) if (each := f"{stem}-{n}" if n > 1 else stem) not in taken)
    elif not re.fullmatch(r"\w[\w. -]{0,99}", name):
        raise WrongCall(f"{name!r} cannot name a file. Use letters, digits, dots and dashes.")
    elif name.casefold() in taken:
        raise WrongCall(f"There is a test named {name!r} already. Choose another name, or delete that test.")
    test = SavedTest(tests_folder(project) / f"{name}.json")
    test.write(project, transcript)
    return test


def _add_pytest_module(project: Project) -> None:
    folder = tests_folder(project)
    if not (module := folder.with_name(f"test_{re.sub(r'[^0-9A-Za-z]', '_', folder.name)}.py")).exists():
        template = Template((RESOURCES / "test_threads.py.in").read_text(encoding="utf-8"))
        write_atomically(
            module, template.substitute(project=repr(project.path.name), folder=repr(folder.name)).encode()
        )
