"""`stepgraph versions`. It reads history alone, and runs none of the project's code."""

from contextlib import closing
from dataclasses import asdict

from studio.cli.terminal import print_records, timestamp
from studio.project.project import Project
from studio.runner.history.catalogue import Catalogue
from studio.runner.history.versions import code_versions


def print_versions(project: Project, as_json: bool) -> None:
    with closing(Catalogue(project.history)) as catalogue:
        versions = code_versions(catalogue.history)
    rows = [
        asdict(each)
        | {"graphs": sorted(each.graphs), "first_run": timestamp(each.first_run), "last_run": timestamp(each.last_run)}
        for each in versions
    ]
    print_records(rows, as_json, "Nothing has run yet. `stepgraph run` or `stepgraph serve` will.")
