"""The engine's own connections to a Postgres server: opened when needed, and replaced when the server drops them."""

from __future__ import annotations

import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Semaphore
from typing import Any
from urllib.parse import unquote

from ..errors import DatabaseAwayError, HistoryError
from . import WAIT_SECONDS
from .address import is_postgres, shown

try:
    import psycopg
    from psycopg.conninfo import conninfo_to_dict
    from psycopg.rows import tuple_row
    from psycopg.sql import Identifier
except ImportError as error:
    raise HistoryError(
        f'Postgres needs psycopg, which {sys.executable} cannot import. Install it there: pip install "psycopg[binary]"'
    ) from error

_MOST_CONNECTIONS = 8
_SECONDS_BETWEEN_TRIES = 0.1
_SCHEMA_OPTION = re.compile(r"(?<=[?&])schema=([^&]*)&?")
# Without these, a machine that vanishes leaves its peer waiting for a quarter of an hour or more.
_DEFAULTS = {
    "connect_timeout": WAIT_SECONDS,
    "keepalives_idle": WAIT_SECONDS,
    "keepalives_interval": WAIT_SECONDS,
    "keepalives_count": 2,
    "tcp_user_timeout": 3_000 * WAIT_SECONDS,
    "fallback_application_name": "stepgraph",
}
_SETTINGS = f"SET lock_timeout = '{WAIT_SECONDS}s'; SET default_transaction_isolation = 'read committed'"


class Pool:
    def __init__(
        self,
        address: str,
        *,
        search_path: str | None = None,
        makes_schema: bool = True,
        size: int | None = None,
        options: dict[str, Any] | None = None,
        outage: float = 0,
    ) -> None:
        """`address` is anything that libpq takes. A URL may also name a `schema`, which is made if need be.

        A server that was there at first, and then goes away, is waited for until it has been gone `outage` seconds.
        """
        self._outage = outage
        self._away_since: float | None = None
        self._shown, self._search_path = shown(address), search_path
        self._idle: list[psycopg.Connection[Any]] = []
        self._vacancies = Semaphore(size or _MOST_CONNECTIONS)
        self._is_closed = False
        schema = _SCHEMA_OPTION.search(address)
        self._options = self._parse(_SCHEMA_OPTION.sub("", address).rstrip("?&") if schema else address)
        self._options.update(options or {}, autocommit=True, prepare_threshold=None, row_factory=tuple_row)
        if schema:
            self._search_path = Identifier(unquote(schema[1])).as_string()
        self._idle.append(self.open())
        if schema and makes_schema:
            self._make_schema(unquote(schema[1]))

    @contextmanager
    def connection(self) -> Iterator[psycopg.Connection[Any]]:
        with self._vacancies:
            connection = self._take()
            try:
                yield connection
            except psycopg.OperationalError as error:
                if not connection.broken:
                    raise
                raise self._away("went away. Check that the server is up, and try again.") from error
            finally:
                if self._is_closed or connection.pgconn.transaction_status != psycopg.pq.TransactionStatus.IDLE:
                    connection.close()
                else:
                    self._idle.append(connection)

    def close(self) -> None:
        self._is_closed, idle, self._idle = True, self._idle, []
        for connection in idle:
            connection.close()

    def _take(self) -> psycopg.Connection[Any]:
        while True:
            try:
                connection = self._idle.pop()
            except IndexError:
                return self._open_when_back()
            try:
                # A write cannot be tried twice, so look first. A server's farewell comes before the end of the stream.
                connection.pgconn.consume_input()
                connection.pgconn.consume_input()
            except psycopg.OperationalError:
                connection.close()
            else:
                return connection

    def _open_when_back(self) -> psycopg.Connection[Any]:
        while True:
            try:
                connection = self.open()
            except DatabaseAwayError:
                since = self._away_since = self._away_since or time.monotonic()
                if time.monotonic() >= since + self._outage:
                    raise
                time.sleep(_SECONDS_BETWEEN_TRIES)
            else:
                self._away_since = None
                return connection

    def _away(self, how: str) -> DatabaseAwayError:
        error = DatabaseAwayError(f"The database at {self._shown} {how}")
        error.pool = self
        return error

    def _parse(self, address: str) -> dict[str, Any]:
        # libpq quotes what it cannot read, and would take the end of such a password for a host or a database.
        is_ambiguous = is_postgres(address) and re.search(r"://.*[@/].*@", re.split(r"\?\w+=", address)[0])
        try:
            if not is_ambiguous:
                return {**_DEFAULTS, **conninfo_to_dict(address), "client_encoding": "UTF8"}
        except (psycopg.Error, UnicodeError):
            pass
        raise HistoryError(
            f"{self._shown} cannot be read as postgresql://USER:PASSWORD@HOST:PORT/DATABASE?OPTION=VALUE. "
            "In a password, write @ as %40, / as %2F and % as %25."
        )

    def open(self) -> psycopg.Connection[Any]:
        """A new connection, which the caller closes or hands to the pool."""
        if self._is_closed:
            raise psycopg.OperationalError("the connection is closed")
        try:
            connection = psycopg.connect(**self._options)
            connection.execute(_SETTINGS)
            if self._search_path is not None:
                connection.execute("SELECT set_config('search_path', %s, false)", [self._search_path])
        except psycopg.Error as error:
            cause = str(error).splitlines()[0].rpartition("failed: ")[2].removeprefix("FATAL:").strip()
            raise self._away(f"cannot be opened: {cause}. Check the URL, and that the server is up.") from None
        return connection

    def _make_schema(self, name: str) -> None:
        try:
            with self.connection() as connection, connection.transaction():
                connection.execute("SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", [name])
                # IF NOT EXISTS would need the right to create one even where it exists.
                if connection.execute("SELECT current_schema()").fetchone() == (None,):
                    connection.execute(psycopg.sql.SQL("CREATE SCHEMA IF NOT EXISTS {}").format(Identifier(name)))
        except psycopg.Error as error:
            self.close()
            cause = error.diag.message_primary or error
            raise HistoryError(f"The schema {name!r} cannot be made in {self._shown}: {cause}.") from None
