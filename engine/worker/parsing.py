"""Parses the user's source while their tasks are running."""

from __future__ import annotations

import ast
from threading import Lock

from .collector import collector_paused

_parsing = Lock()


def parse(source: str) -> ast.Module:
    """Python 3.11 raises `SystemError` if another parse begins during this one.

    A task's own libraries parse too, and take no lock of ours. But another thread gets in only if the collector runs.
    """
    with _parsing, collector_paused():
        return ast.parse(source)
