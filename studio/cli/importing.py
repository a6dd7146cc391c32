"""`stepgraph import`: lists the threads of a LangGraph database, or copies one into the project."""

import json
import sys
from dataclasses import asdict

from studio.cli.loading import loaded_runner
from studio.cli.terminal import print_records, say, timestamp, warn
from studio.production.source import PAGE, open_source
from studio.project.project import Project
from studio.runner.history.importing import import_thread


def list_source(address: str, search: str, page: int, as_json: bool) -> None:
    with open_source(address) as source:
        threads = source.threads(search, (page - 1) * PAGE, PAGE + 1)
    rows = [
        {
            "thread": each.id,
            "checkpoints": each.checkpoints,
            "updated": None if each.updated is None else timestamp(each.updated),
        }
        for each in threads[:PAGE]
    ]
    print_records(rows, as_json, "No threads were found.")
    if len(threads) > PAGE:
        print(f"There are more. Add --page {page + 1}, or narrow them down with --search.", file=sys.stderr)


def import_from(project: Project, graph: str | None, address: str, thread: str, as_json: bool) -> None:
    with loaded_runner(project, graph, sys.stderr) as (runner, loaded):
        imported = import_thread(runner.catalogue, runner.graph or loaded.name, loaded, address, thread)
    if as_json:
        print(json.dumps(asdict(imported)))
        return
    say(f"Thread {imported.thread}: {imported.status}. {imported.added} of {imported.checkpoints} checkpoints are new.")
    for warning in imported.warnings:
        warn(warning)
