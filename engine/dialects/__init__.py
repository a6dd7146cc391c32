"""What differs between SQLite and Postgres. Statements are written once, in the SQL that the two share.

They mark parameters with `?` and name SQLite's column types. Text sorts by code point in both.
"""

from __future__ import annotations

from collections.abc import Generator, Iterable, Sequence
from typing import Any, Protocol, TypeAlias

Statement: TypeAlias = tuple[str, Sequence[Any]]

WAIT_SECONDS = 10
"""For a lock, or for a server to answer."""


class Dialect(Protocol):
    """Carries out statements on one database. Any thread may call it."""

    error: type[Exception]
    now: str
    """An expression for the database's own clock, in seconds since 1970."""
    tables: str
    """A query for the names of the tables."""
    columns: str
    """A query for the names of a table's columns, in order."""
    number_outside: str
    """A test that is false only where `value` is JSON whose key `?` has a number from `?` to `?`."""
    merged_part: str
    """How to write one `{select}` of a UNION ALL whose `{order}` has a limit, so that no more of it is read."""

    def query(self, statement: str, parameters: Sequence[Any]) -> list[Any]: ...

    def stream(self, statement: str, parameters: Sequence[Any]) -> Generator[Any, None, None]: ...

    def write(self, statements: Iterable[Statement]) -> int: ...

    def turn(self, subject: str) -> list[Statement]:
        """What makes a write wait for any other that took a turn on the same subject."""

    def tune(self) -> None:
        """Called once the database is known to be ours to change."""

    def give_space_back(self) -> None: ...

    def explain(self, error: Any) -> str:
        """The cause, and the way out."""
