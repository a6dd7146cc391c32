"""`stepgraph versions`. It reads history alone, and runs none of the project's code."""

import json
from contextlib import closing
from dataclasses import asdict
from datetime import datetime

from studio.cli.history import print_table
from studio.project.project import Project
from studio.runner.catalogue import Catalogue
from studio.runner.versions import code_versions


def print_versions(project: Project, as_json: bool) -> None:
    with closing(Catalogue(project.history)) as catalogue:
        versions = code_versions(catalogue.history)
    rows = [
        asdict(each)
        | {"graphs": sorted(each.graphs), "first_run": _time(each.first_run), "last_run": _time(each.last_run)}
        for each in versions
    ]
    if as_json:
        print(json.dumps(rows))
    elif rows:
        cells = [[", ".join(each) if isinstance(each, list) else str(each) for each in row.values()] for row in rows]
        print_table([name.replace("_", " ") for name in rows[0]], cells)
    else:
        print("Nothing has run yet. `stepgraph run` or `stepgraph serve` will.")


def _time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds).astimezone().isoformat(timespec="seconds")
