"""History in a SQLite file."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from typing import Any

from ...database import connect
from ..base import BaseCheckpointSaver
from ..history import History


class SqliteSaver(BaseCheckpointSaver[str]):
    def __init__(self, conn: sqlite3.Connection, *, serde: Any = None) -> None:
        super().__init__(serde=serde)
        self.conn = conn

    @classmethod
    @contextmanager
    def from_conn_string(cls, conn_string: str) -> Iterator[SqliteSaver]:
        with closing(connect(conn_string)) as connection:
            yield cls(connection)

    @cached_property
    def history(self) -> History:
        return self._history_in(self.conn)

    def setup(self) -> None:
        """Makes the tables now, which otherwise happens on first use."""
        _ = self.history
