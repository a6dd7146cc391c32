"""Makes the stored history and thread file that every later version must open.

    python -m tests.formats.remake

Run it only while a format is unreleased. After that, a new format gets new files beside these.
"""

import json
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from engine.worker.protocol.settings import RunSettings
from studio.cli.dispatch import dispatch
from studio.project.project import find_project
from studio.runner.history.catalogue import Catalogue
from studio.runner.history.housekeeping import name_branch
from studio.runner.overrides.presets import Presets
from studio.runner.overrides.secret_filter import SecretFilter
from studio.runner.sharing.exporting import share_thread
from studio.runner.sharing.opening import import_shared_thread, read_thread_file
from studio.runner.threads.thread import Thread
from tests.projects import write_manifest

STORED = Path(__file__).with_name("stored")
HISTORY, THREAD_FILE = STORED / "history-1.sqlite", STORED / "thread-1.stepgraph"
THREAD = "refund"


def write_project(folder):
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(Path(__file__).with_name("graph.py"), folder)
    return write_manifest(folder, graphs={"refunds": "./graph.py:graph"})


def _add_preset(catalogue):
    Presets(catalogue.history).create("refunds", "kind", RunSettings({"tone": "kind"}), SecretFilter({}))


def _record(project, catalogue):
    """Three branches: one that was answered, one that failed, and one that waits."""

    def run(*options, status=0):
        assert dispatch(["run", str(project.root), "--thread", THREAD, *options]) == status

    _add_preset(catalogue)
    run("--preset", "kind", "--input", json.dumps({"messages": [{"role": "user", "content": "Refund order A1"}]}))
    asking = Thread(catalogue.history, THREAD).latest.id
    run("--resume", '"approved"')
    run("--from", asking, "--set", '{"amount": -1}', status=1)
    run("--from", asking, "--set", '{"amount": 25}')
    name_branch(catalogue.history, THREAD, Thread(catalogue.history, THREAD).latest.id, "a smaller refund")


def remake(folder):
    os.environ["STEPGRAPH_HOME"] = str(folder / "home")
    os.environ.pop("STEPGRAPH_HISTORY", None)
    project = find_project(write_project(folder / "project"))
    STORED.mkdir(exist_ok=True)
    with closing(Catalogue(project.history)) as catalogue:
        _record(project, catalogue)
        share_thread(project, catalogue.history, THREAD, THREAD_FILE)
    # A run records absolute paths. By way of the thread file, the history holds none of this machine's.
    with closing(Catalogue(folder / "clean.db")) as clean:
        _add_preset(clean)
        import_shared_thread(clean, read_thread_file(THREAD_FILE), "refunds", Path("/project"))
    HISTORY.unlink(missing_ok=True)
    with closing(sqlite3.connect(folder / "clean.db", isolation_level=None)) as connection:
        connection.executescript("PRAGMA journal_mode = DELETE; PRAGMA page_size = 1024")
        connection.execute("VACUUM INTO ?", (str(HISTORY),))


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        remake(Path(scratch).resolve())
