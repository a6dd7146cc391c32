"""`stepgraph import`: lists the threads of a LangGraph database, or copies one into the project."""

import json
import sys
from dataclasses import asdict
from datetime import datetime

from studio.cli.history import print_table
from studio.cli.loading import loaded_runner
from studio.cli.terminal import say, warn
from studio.production.source import PAGE, open_source
from studio.project.project import Project
from studio.runner.importing import import_thread


def list_source(address: str, search: str, page: int, as_json: bool) -> None:
    with open_source(address) as source:
        threads = source.threads(search, (page - 1) * PAGE, PAGE + 1)
    rows = [
        {"thread": each.id, "checkpoints": each.checkpoints, "updated": _when(each.updated)} for each in threads[:PAGE]
    ]
    if as_json:
        print(json.dumps(rows))
    elif rows:
        print_table(list(rows[0]), [[str(cell or "") for cell in row.values()] for row in rows])
    else:
        print("No threads were found.")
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


def _when(seconds: float | None) -> str | None:
    return None if seconds is None else datetime.fromtimestamp(seconds).astimezone().isoformat(timespec="seconds")
