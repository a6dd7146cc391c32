"""`stepgraph history`. It reads the history file alone, and runs none of the project's code."""

import json
import shutil
import sys
from collections.abc import Sequence
from contextlib import closing
from tempfile import TemporaryFile

from studio.cli.terminal import print_records, print_table, timestamp
from studio.errors import StepgraphError
from studio.project.project import Project
from studio.runner.history.catalogue import Catalogue
from studio.runner.history.ownership import join_history
from studio.runner.history.records import ThreadSummary
from studio.runner.threads.tasks import names_of
from studio.runner.threads.thread import Step, Thread
from studio.values.plain import plain
from studio.values.preview import preview


def print_history(
    project: Project, graph: str | None, thread_id: str | None, as_json: bool, *, joins: bool = False
) -> None:
    if graph and project.has_manifest:
        project.entry(graph)
    with closing(Catalogue(project.history)) as catalogue:
        if joins:
            join_history(project, catalogue.history)
        if thread_id is None:
            _print_threads(catalogue.threads(graph)[::-1], as_json)
            return
        thread = Thread(catalogue.history, thread_id)
        if thread.latest is None:
            raise StepgraphError(f"{project.title} has no thread {thread_id!r}. Leave out --thread to list them.")
        (_print_steps_as_json if as_json else _print_steps)(thread, thread.scopes[""])


def _print_threads(threads: Sequence[ThreadSummary], as_json: bool) -> None:
    rows = [
        {
            "thread": each.id,
            "graph": each.graph,
            "status": each.status,
            "updated": timestamp(each.updated),
            "title": each.title,
        }
        for each in threads
    ]
    print_records(rows, as_json, "There are no threads yet. `stepgraph run` starts one.")


def _print_steps_as_json(thread: Thread, steps: Sequence[Step]) -> None:
    # Gathered in a file: a long chat's states may not fit in memory, and a damaged step must not leave half a list.
    with TemporaryFile("w+", encoding="ascii") as records:
        for index, step in enumerate(steps):
            record = {
                "checkpoint": step.id,
                "parent": step.checkpoint.parent,
                "step": step.checkpoint.step,
                "next": [route.target for route in step.next],
                "values": plain(thread.whole_state(step)),
            }
            print("," if index else "[", json.dumps(record), sep="", end="", file=records)
        print("]", file=records)
        records.seek(0)
        shutil.copyfileobj(records, sys.stdout)


def _print_steps(thread: Thread, steps: Sequence[Step]) -> None:
    rows, previous = [], None
    for step in steps:
        branch = f"from {step.parent.id}" if step.parent and step.parent is not previous else ""
        next_nodes = names_of([(route.target,) for route in step.next])
        values = preview(thread.whole_state(step), 70)
        rows.append([step.id, str(step.checkpoint.step), step.checkpoint.source, next_nodes, values, branch])
        previous = step
    print_table(["checkpoint", "step", "source", "next", "values", ""], rows)
