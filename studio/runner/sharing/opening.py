"""Reads a thread file into a history: a project's, or one that lasts only while the file is looked at."""

import json
import sys
from collections.abc import Callable
from contextlib import closing
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, ClassVar

from engine.checkpoint.masks import masked
from engine.checkpoint.records import Checkpoint
from engine.checkpoint.rows import checkpoint_text, is_whole, pack, progress_body, to_json
from engine.checkpoint.store_log import UNEMBEDDED
from engine.errors import HistoryError
from engine.worker.protocol.shape import GraphShape
from studio.errors import StepgraphError
from studio.processes.cleanup import CleanupIfKilled
from studio.project.interpreters import Interpreter
from studio.project.project import Project
from studio.runner.adapters import adapter_for
from studio.runner.history.catalogue import Catalogue, counting_steps, ids_to_try, stored_shape
from studio.runner.history.housekeeping import Rows, inserting
from studio.runner.sharing.consistency import checked
from studio.runner.sharing.contents import SharedStep, SharedThread, with_places
from studio.runner.sharing.envelope import InvalidContents, damaged, unpacked_file


class ThreadFile(Project):
    """Stands where a project would, and has no code. Its folder is an empty one of its own, gone once it is closed."""

    has_code: ClassVar[bool] = False

    def __init__(self, file: Path) -> None:
        super().__init__(file.absolute())
        shared = read_thread_file(file)
        self.thread, self.graph, self.removed = shared.id, shared.graph, shared.removed
        self._folder = TemporaryDirectory(prefix="stepgraph-", ignore_cleanup_errors=True)
        self._cleanup = CleanupIfKilled("rm", "-rf", self.root)
        try:
            with closing(Catalogue(self.history)) as catalogue:
                _add(catalogue, shared, shared.id, shared.graph, Path())
        except HistoryError as error:
            self.close()
            raise StepgraphError(f"{file}: cannot be opened. {error}") from error

    def close(self) -> None:
        self._folder.cleanup()
        self._cleanup.cancel()

    @property
    def may_run(self) -> bool:
        return False

    @property
    def root(self) -> Path:
        return Path(self._folder.name)

    @cached_property
    def data_folder(self) -> Path:
        return self.root

    @property
    def history(self) -> str:
        return str(self.root / "history.db")

    def graph_names(self) -> list[str]:
        return [self.graph]

    def interpreter(self) -> Interpreter:
        return Interpreter(Path(sys.executable), "chosen")


def read_thread_file(file: Path) -> SharedThread:
    try:
        return checked(unpacked_file(file))
    except InvalidContents as error:
        raise damaged(file, str(error)) from error


def import_shared_thread(catalogue: Catalogue, shared: SharedThread, graph: str, root: Path) -> str:
    """Returns the thread's id in the project. No thread is changed. If it is there whole already, that is used."""
    steps = {step.id for step in shared.steps}
    for thread, known in ids_to_try(catalogue.history, shared.id):
        summary = catalogue.thread(thread)
        if not (known or summary):
            _add(catalogue, shared, thread, graph, root)
            break
        if summary and summary.graph == graph and steps <= known:
            break
    return thread


def _add(catalogue: Catalogue, shared: SharedThread, thread: str, graph: str, root: Path) -> None:
    def placed(record: Any) -> Any:
        return with_places(record, lambda file: str(root / file))

    shapes = [stored_shape(adapter_for(GraphShape).validate_python(placed(shape))) for shape in shared.shapes]
    rows: Rows = {
        "studio_shapes": [{"digest": digest, "shape": text} for digest, text in shapes],
        "studio_threads": [{"graph": graph, "title": shared.title}],
        "studio_thread_metadata": [
            dict(each) | {"metadata": json.dumps(each.metadata)} for each in filter(None, [shared.metadata])
        ],
        "studio_runs": [
            dict(run)
            | {
                "shape": shapes[run.shape][0],
                "failure": json.dumps(placed(run.failure)) if run.failure else None,
                "settings": json.dumps(asdict(run.settings)),
            }
            for run in shared.runs
        ],
        "studio_branches": [{"first_step": step, "name": name} for step, name in shared.branches.items()],
        "stepgraph_checkpoints": [_checkpoint_row(step, placed) for step in shared.steps],
        "stepgraph_progress": [
            {key: getattr(note, key) for key in ("ns", "checkpoint", "run", "task")}
            | {"body": progress_body(replace(note.progress, notes=placed(note.progress.notes)))}
            for note in shared.progress
        ],
        "stepgraph_calls": [
            {"id": call.id, "summary": json.dumps(call[1:]), "body": pack(to_json([request, response]))}
            for call, request, response in ((each.call, each.request, each.response) for each in shared.calls)
        ],
        "stepgraph_call_parts": [{"digest": name, "body": pack(to_json(part))} for name, part in shared.parts.items()],
        "stepgraph_store_writes": [
            {key: getattr(write, key) for key in ("id", "origins", "ttl", "expires")}
            | {
                "node": json.dumps(write.node),
                "item": json.dumps(write.item),
                "value": None if write.value is None else masked(json.dumps(write.value)),
                "dims": UNEMBEDDED if write.is_indexed else 0,
                "vectors": b"",
            }
            for write in shared.store_writes
        ],
        # What a colleague's run remembered must not become what this project's other threads remember.
        "stepgraph_store_apart": [{"batch": ""}],
        "stepgraph_store_jumps": [dict(jump) for jump in shared.store_jumps],
    }
    history = catalogue.history
    history.write_to(thread, [*history.dialect.turn("studio_shapes"), *inserting(rows, thread), counting_steps(thread)])


def _checkpoint_row(step: SharedStep, placed: Callable[[Any], Any]) -> dict[str, Any]:
    results = [result._replace(notes=placed(result.notes)) for result in step.results]
    checkpoint = Checkpoint._make(getattr(step, name) for name in Checkpoint._fields)._replace(results=results)
    body = pack(checkpoint_text(checkpoint, step.change))
    return {"ns": step.ns, "id": step.id, "parent": step.parent, "whole": is_whole(step.change), "body": body}
