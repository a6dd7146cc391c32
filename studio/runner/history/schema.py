"""The tables that the studio keeps in a history, beside the engine's."""

from engine.checkpoint import call_log, store_log
from engine.checkpoint.history import History
from engine.errors import HistoryError
from studio.runner.overrides import presets
from studio.runner.serving import tables

_FORMAT_VERSION = 1
_MARKING = (
    "CREATE TABLE IF NOT EXISTS studio_format (version INTEGER PRIMARY KEY)",
    f"INSERT INTO studio_format SELECT {_FORMAT_VERSION} WHERE NOT EXISTS (SELECT 1 FROM studio_format)",
)
_SCHEMA = (
    """CREATE TABLE IF NOT EXISTS studio_threads (
        id TEXT PRIMARY KEY, graph TEXT, title TEXT, branches INTEGER, steps INTEGER)""",
    "CREATE TABLE IF NOT EXISTS studio_shapes (digest TEXT PRIMARY KEY, shape TEXT NOT NULL)",
    """CREATE TABLE IF NOT EXISTS studio_runs (
        thread TEXT NOT NULL, id TEXT NOT NULL, shape TEXT NOT NULL, code_version TEXT NOT NULL,
        status TEXT NOT NULL, failure TEXT, updated REAL NOT NULL, has_input INTEGER NOT NULL,
        settings TEXT NOT NULL, PRIMARY KEY (thread, id))""",
    """CREATE TABLE IF NOT EXISTS studio_branches (
        thread TEXT NOT NULL, first_step TEXT NOT NULL, name TEXT NOT NULL, PRIMARY KEY (thread, first_step))""",
    *store_log.SCHEMA,
    *call_log.SCHEMA,
    *presets.SCHEMA,
    *tables.SCHEMA,
)


def create_tables(history: History) -> None:
    history.create(_MARKING)
    if history.query("SELECT max(version) FROM studio_format") != [(_FORMAT_VERSION,)]:
        raise HistoryError("A newer Stepgraph wrote this history. Upgrade to open it.")
    history.create(_SCHEMA)
