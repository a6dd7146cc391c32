"""History that lasts as long as the process."""

from __future__ import annotations

from typing import Any

from .base import BaseCheckpointSaver
from .history import open_history
from .serde.jsonplus import refuse_custom


class InMemorySaver(BaseCheckpointSaver[str]):
    """The same database as on disk, so a graph that works with one saver works with the other."""

    def __init__(self, *, serde: Any = None) -> None:
        if serde is not None:
            refuse_custom(serde)
        super().__init__(serde=serde)
        self.history = open_history(":memory:")
        self.history.is_shared = False


MemorySaver = InMemorySaver
