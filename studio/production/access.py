"""Opens someone else's database so that nothing can change it, and so that all that is read is of one moment."""

import shutil
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from typing import Any
from uuid import uuid4

from engine.database import connect_to_postgres, is_postgres, shown
from engine.errors import HistoryError
from studio.errors import Cancelled, StepgraphError

Query = Callable[[str, Sequence[Any]], Iterator[Any]]
"""Gives rows as they are read. A statement marks its parameters with `?`."""

_INSTRUCTIONS_BETWEEN_LOOKS = 20_000
_LONGEST_STATEMENT = "120s"


@contextmanager
def read_only(address: str, cancel: Event) -> Iterator[Query]:
    with _postgres(address) if is_postgres(address) else _sqlite(address, cancel) as query:

        def until_cancelled(statement: str, parameters: Sequence[Any]) -> Iterator[Any]:
            for row in query(statement, parameters):
                if cancel.is_set():
                    raise Cancelled
                yield row

        yield until_cancelled


@contextmanager
def _sqlite(address: str, cancel: Event) -> Iterator[Query]:
    """Even a read-only connection makes a log and its index beside the file, or writes to those that are there."""
    file = Path(address).expanduser()
    try:
        if not file.is_file():
            raise StepgraphError(f"There is no file at {shown(address)}. Give a SQLite file or a postgresql:// URL.")
        file = file.resolve()
        log, index, journal = (file.with_name(file.name + ending) for ending in ("-wal", "-shm", "-journal"))
        # Without locks, a writer that comes along can only be noticed afterwards.
        is_unlocked, before = not (journal.exists() or (log.exists() and index.exists())), _stamp(file)
        with ExitStack() as stack:
            if not is_unlocked:
                uri = f"{file.as_uri()}?mode=ro&readonly_shm=1"
            elif log.exists():
                folder = stack.enter_context(TemporaryDirectory())
                for each in (file, log):
                    shutil.copyfile(each, Path(folder, each.name))
                uri = Path(folder, file.name).as_uri()
            else:
                uri = f"{file.as_uri()}?immutable=1"
            connection = stack.enter_context(closing(sqlite3.connect(uri, uri=True, isolation_level=None)))
            connection.set_progress_handler(cancel.is_set, _INSTRUCTIONS_BETWEEN_LOOKS)
            connection.executescript("PRAGMA trusted_schema = OFF; PRAGMA query_only = ON; BEGIN")
            yield connection.execute
        if is_unlocked and _stamp(file) != before:
            raise StepgraphError(f"{file} was written to while it was being read. Try again.")
    except (OSError, sqlite3.Error) as error:
        if cancel.is_set():
            raise Cancelled from None
        cause = error.strerror if isinstance(error, OSError) else error
        raise StepgraphError(f"{shown(address)} cannot be read as a SQLite database: {cause}.") from None


def _stamp(file: Path) -> tuple[int, int]:
    status = file.stat()
    return status.st_mtime_ns, status.st_size


@contextmanager
def _postgres(address: str) -> Iterator[Query]:
    try:
        pool = connect_to_postgres(address, makes_schema=False)
    except HistoryError as error:
        raise StepgraphError(str(error)) from None
    import psycopg

    try:
        with closing(pool), pool.connection() as connection:
            connection.read_only, connection.isolation_level = True, psycopg.IsolationLevel.REPEATABLE_READ

            def query(statement: str, parameters: Sequence[Any]) -> Iterator[Any]:
                # A named cursor leaves the rows on the server until they are asked for.
                cursor = opened.enter_context(connection.cursor(uuid4().hex, binary=True))
                yield from cursor.execute(statement.replace("?", "%s"), parameters)

            with connection.transaction(), ExitStack() as opened:
                connection.execute(f"SET LOCAL statement_timeout = '{_LONGEST_STATEMENT}'")
                yield query
    except psycopg.Error as error:
        cause = error.diag.message_primary or str(error).partition("\n")[0]
        raise StepgraphError(f"{shown(address)} cannot be read: {cause}.") from None
