"""What servers add to a history. Every history has these tables, so that deleting a thread is the same everywhere."""

UNFINISHED = "status IN ('pending', 'running')"

SCHEMA = (
    """CREATE TABLE IF NOT EXISTS studio_thread_metadata (
        thread TEXT PRIMARY KEY, metadata TEXT NOT NULL, created REAL NOT NULL, updated REAL NOT NULL)""",
    "CREATE INDEX IF NOT EXISTS studio_thread_metadata_created ON studio_thread_metadata (created)",
    """CREATE TABLE IF NOT EXISTS studio_served_runs (
        serial INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, thread TEXT NOT NULL, graph TEXT NOT NULL,
        status TEXT NOT NULL, created REAL NOT NULL, updated REAL NOT NULL, due REAL NOT NULL,
        is_stateless INTEGER NOT NULL, is_relayed INTEGER NOT NULL, keeper TEXT, cancel TEXT,
        attempt INTEGER NOT NULL DEFAULT 0, losses INTEGER NOT NULL DEFAULT 0, mark TEXT, record TEXT,
        ended_at TEXT, error TEXT, output TEXT, call TEXT NOT NULL, settings TEXT NOT NULL)""",
    "CREATE INDEX IF NOT EXISTS studio_served_runs_of ON studio_served_runs (thread, serial)",
    f"CREATE INDEX IF NOT EXISTS studio_served_runs_unfinished ON studio_served_runs (thread) WHERE {UNFINISHED}",
    "CREATE INDEX IF NOT EXISTS studio_served_runs_stateless ON studio_served_runs (updated) WHERE is_stateless = 1",
    """CREATE TABLE IF NOT EXISTS studio_run_events (
        run TEXT NOT NULL, number INTEGER NOT NULL, thread TEXT NOT NULL, event TEXT NOT NULL, data TEXT NOT NULL,
        PRIMARY KEY (run, number))""",
)
