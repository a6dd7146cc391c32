"""What the savers for async connections share: their history is opened by the first call that can wait for that."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from functools import cached_property
from typing import Any

from ..errors import HistoryError
from .base import BaseCheckpointSaver
from .history import History


class AsyncSaver(BaseCheckpointSaver[str]):
    def __init__(self, *, serde: Any = None) -> None:
        super().__init__(serde=serde)
        self.offload = self._call_when_ready
        self._setting_up = asyncio.Lock()

    @cached_property
    def history(self) -> History:
        raise HistoryError(
            f"This {type(self).__name__} is not set up. Use the async methods, or await its setup() first."
        )

    async def setup(self) -> None:
        if "history" not in vars(self):
            async with self._setting_up:
                if "history" not in vars(self):
                    self.history = await self._open_history()

    async def _open_history(self) -> History:
        raise NotImplementedError

    async def _call_when_ready(self, function: Callable[..., Any], *arguments: Any) -> Any:
        await self.setup()
        return function(*arguments)
