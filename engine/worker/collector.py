"""Pauses the garbage collector around work that it would only slow or upset."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_collecting:
            gc.enable()


@contextmanager
def importing_libraries() -> Iterator[None]:
    """What imports create lasts as long as the process. Looking for garbage in it would take a fifth of the import."""
    with collector_paused():
        yield
        gc.freeze()
