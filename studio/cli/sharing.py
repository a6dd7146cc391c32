"""`stepgraph share`, and what `history` and `import` do with the file that it makes. None runs any code."""

import json
from contextlib import closing
from pathlib import Path

from studio.cli.history import print_history
from studio.errors import WrongCall
from studio.printable import one_line
from studio.project.project import Project
from studio.runner.history.catalogue import Catalogue
from studio.runner.sharing import SUFFIX, is_thread_file
from studio.runner.sharing.exporting import share_thread
from studio.runner.sharing.opening import ThreadFile, import_shared_thread, read_thread_file


def share(project: Project, graph: str | None, thread: str | None, file: Path, as_json: bool) -> None:
    if not is_thread_file(file):
        raise WrongCall(f"{file}: a thread file's name ends with {SUFFIX}.")
    with closing(Catalogue(project.history)) as catalogue:
        thread = thread or next((each.id for each in catalogue.threads(graph)), None)
        if thread is None:
            raise WrongCall(f"{project.title} has no threads yet. `stepgraph run` starts one.")
        removed = share_thread(project, catalogue.history, thread, file)
    if as_json:
        print(json.dumps({"thread": thread, "file": str(file), "removed": removed}))
    else:
        print(f"Saved thread {one_line(thread)} as {file}. {'Removed:' if removed else 'No secret was found in it.'}")
        for what in removed:
            print(f"  {one_line(what)}")


def print_file_history(path: Path, thread: str | None, as_json: bool) -> None:
    with closing(ThreadFile(path)) as file:
        _check_holds(path, file.thread, thread)
        print_history(file, None, file.thread, as_json)


def import_file(project: Project, graph: str | None, file: Path, thread: str | None, as_json: bool) -> None:
    shared, names = read_thread_file(file), project.graph_names()
    _check_holds(file, shared.id, thread)
    graph = graph or shared.graph
    if names and graph not in names:
        raise WrongCall(f"{project.title} has no graph named {graph!r}. Choose one with --graph: {', '.join(names)}.")
    with closing(Catalogue(project.history)) as catalogue:
        summary = catalogue.thread(import_shared_thread(catalogue, shared, graph, project.root))
    assert summary
    if as_json:
        print(json.dumps({"thread": summary.id, "checkpoints": len(shared.steps), "status": summary.status}))
    else:
        print(f"Thread {one_line(summary.id)}: {summary.status}, with {len(shared.steps)} checkpoints.")


def _check_holds(file: Path, held: str, wanted: str | None) -> None:
    if wanted not in (None, held):
        raise WrongCall(f"{file} holds only the thread {held!r}. Leave out --thread.")
