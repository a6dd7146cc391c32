"""Keeps a shared history to one project. Another project's code would run its queued runs and write to its store.

Each copy of the project that runs on the history registers its fingerprint there. A new copy is admitted only if its
fingerprint resembles one that is registered.
"""

import json
from contextlib import suppress

from engine.checkpoint.history import History
from engine.database import WAIT_SECONDS, shown
from engine.errors import HistoryError
from studio.errors import StepgraphError
from studio.project.history_address import chosen_history
from studio.project.project import Project
from studio.runner.history.catalogue import Catalogue
from studio.runner.history.fingerprints import Fingerprint, fingerprint_of

# Each deployment in a container is a new copy.
_COPIES_KEPT = 50
_SCHEMA = (
    """CREATE TABLE IF NOT EXISTS studio_project_copies (
        place TEXT PRIMARY KEY, title TEXT NOT NULL, package TEXT NOT NULL, repository TEXT NOT NULL,
        lines TEXT NOT NULL, seen REAL NOT NULL)""",
)
_NEWEST = f"FROM studio_project_copies ORDER BY seen DESC LIMIT {_COPIES_KEPT}"


def catalogue_for_running(project: Project, patience: float = WAIT_SECONDS) -> Catalogue:
    catalogue = Catalogue(project.history, patience)
    try:
        if project.has_code and project.history == chosen_history():
            _admit(project, catalogue.history)
    except BaseException:
        catalogue.close()
        raise
    return catalogue


def join_history(project: Project, history: History) -> None:
    """Registers this copy unchecked, because the person says that it is the same project."""
    history.create(_SCHEMA)
    _register(history, fingerprint_of(project), only_if_first=False)


def _admit(project: Project, history: History) -> None:
    ours = fingerprint_of(project)
    if not (copies := _copies_in(history)):
        # Someone who may only read the history can harm nothing in it.
        with suppress(HistoryError):
            history.create(_SCHEMA)
            _register(history, ours, only_if_first=True)
        copies = _copies_in(history)
    if copies and not any(each.place == ours.place or each.resembles(ours) for each in copies):
        raise StepgraphError(
            f"{shown(project.history)}: this history belongs to the project {copies[0].title}, and {project.title} "
            "looks like another. Give it its own: another file, or ?schema=NAME at the end of a Postgres URL. "
            "If they are one project, say so once with `stepgraph history PROJECT --join`."
        )
    if ours not in copies:
        with suppress(HistoryError):
            _register(history, ours, only_if_first=False)


def _copies_in(history: History) -> list[Fingerprint]:
    if "studio_project_copies" not in history.tables():
        return []
    rows = history.query(f"SELECT place, title, package, repository, lines {_NEWEST}")
    return [Fingerprint._make([*row[:-1], frozenset(json.loads(row[-1]))]) for row in rows]


def _register(history: History, copy: Fingerprint, *, only_if_first: bool) -> None:
    adding = f"""
        INSERT INTO studio_project_copies SELECT ?, ?, ?, ?, ?, {history.dialect.now}
        WHERE ? = 0 OR NOT EXISTS (SELECT 1 FROM studio_project_copies)
        ON CONFLICT (place) DO UPDATE SET
            package = excluded.package, repository = excluded.repository, lines = excluded.lines,
            seen = excluded.seen"""
    history.write(
        [
            *history.dialect.turn("studio_project_copies"),
            (adding, (*copy[:-1], json.dumps(sorted(copy.lines)), only_if_first)),
            (f"DELETE FROM studio_project_copies WHERE place NOT IN (SELECT place {_NEWEST})", ()),
        ]
    )
