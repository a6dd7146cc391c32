"""The run loop. `loop` opens with its theory of operation."""

from __future__ import annotations

from typing import Any


def __getattr__(name: str) -> Any:
    # Imported late, because the loop needs `engine.types`, which needs parts of this package.
    if name in ("NodeBuilder", "Pregel"):
        from . import main

        return getattr(main, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
