"""History in a Postgres database."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from typing import Any, TypeAlias

from ...database import connect_to_postgres
from ..base import BaseCheckpointSaver
from ..history import History

Conn: TypeAlias = Any
"""A psycopg connection, or a pool of them."""


def refuse_pipeline(pipe: Any) -> None:
    if pipe is not None:
        raise NotImplementedError("A pipeline is not supported. Leave it out: each write takes one round trip anyway.")


class BasePostgresSaver(BaseCheckpointSaver[str]):
    def __init__(self, conn: Conn, pipe: Any = None, serde: Any = None) -> None:
        refuse_pipeline(pipe)
        super().__init__(serde=serde)
        self.conn = conn


class PostgresSaver(BasePostgresSaver):
    @classmethod
    @contextmanager
    def from_conn_string(cls, conn_string: str, *, pipeline: bool = False) -> Iterator[PostgresSaver]:
        """`pipeline` changes nothing: each write takes one round trip anyway."""
        with closing(connect_to_postgres(conn_string)) as pool:
            yield cls(pool)

    @cached_property
    def history(self) -> History:
        return self._history_in(self.conn)

    def setup(self) -> None:
        """Makes the tables now, which otherwise happens on first use."""
        _ = self.history
