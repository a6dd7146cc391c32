"""The SQLite file that a trial saves to."""

import sqlite3
from contextlib import closing

from .records import TUNED, Trial


def thread(name="measured"):
    return {"configurable": {"thread_id": name}, "recursion_limit": 1_000_000}


def sqlite_saver(trial: Trial, file="history.db"):
    from langgraph.checkpoint.sqlite import SqliteSaver

    connection = sqlite3.connect(trial.folder / file, check_same_thread=False)
    if trial.side == TUNED:
        connection.execute("PRAGMA synchronous = NORMAL")
    return SqliteSaver(connection)


def stored_bytes(trial: Trial, file="history.db") -> int:
    with closing(sqlite3.connect(trial.folder / file)) as connection:
        [(size,)] = connection.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
    return size
