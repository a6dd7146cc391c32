"""Parses the user's source while their tasks are running."""

from __future__ import annotations

import ast
import gc
from threading import Lock

_parsing = Lock()


def parse(source: str) -> ast.Module:
    """Python 3.11 raises `SystemError` if another parse begins during this one.

    A task's own libraries parse too, and take no lock of ours. But another thread gets in only if the collector runs.
    """
    with _parsing:
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            return ast.parse(source)
        finally:
            if was_collecting:
                gc.enable()
