"""History that lasts as long as the process."""

from __future__ import annotations

from typing import Any

from .base import BaseCheckpointSaver
from .history import History, connect


class InMemorySaver(BaseCheckpointSaver[str]):
    """The same database as on disk, so a graph that works with one saver works with the other."""

    def __init__(self, *, serde: Any = None) -> None:
        super().__init__(serde=serde)
        self.history = History(connect(":memory:"))

    def __del__(self) -> None:
        if "history" in vars(self):
            self.history.connection.close()


MemorySaver = InMemorySaver
