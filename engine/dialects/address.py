"""Where a database is: a Postgres URL, or the path of a SQLite file."""

from __future__ import annotations

import re
from os import PathLike

_URL = re.compile(r"postgres(ql)?://", re.IGNORECASE)
# Up to the last "@", since people leave characters unescaped. The others are in a query or a list of keywords.
_PASSWORDS = re.compile(
    r"://?[^:/@]*:((?:(?![?&]password=).)*)@|password\s*=\s*('(?:\\.|[^'])*'|[^&\s]*)", re.IGNORECASE | re.DOTALL
)


def is_postgres(address: str | PathLike[str]) -> bool:
    return isinstance(address, str) and _URL.match(address) is not None


def passwords_in(address: str) -> list[str]:
    """As they are written, and as they are meant."""
    # Every program loads this module with the engine, and few of them get here.
    from urllib.parse import unquote

    written = [found[1] or found[2] for found in _PASSWORDS.finditer(address)]
    return [form for each in written if each for form in (each, unquote(each))]


def shown(address: str | PathLike[str]) -> str:
    """Fit for messages and tooltips."""
    return _PASSWORDS.sub(lambda found: _starred(found, found.lastindex or 0), str(address))


def _starred(found: re.Match[str], group: int) -> str:
    return f"{found.string[found.start() : found.start(group)]}***{found.string[found.end(group) : found.end()]}"
