"""Sends the runner what chat models are saying, while they say it.

The run itself is given no callbacks, since those would make every step report to LangChain. Only a model's call
meets the listener, so a run that calls none pays nothing.
"""

from __future__ import annotations

import gc
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Event, Lock, Thread
from types import ModuleType
from typing import Any

from ...constants import TAG_NOSTREAM
from ...pregel.frame import current_frame
from ...pregel.task import Task
from ..first_import import when_imported
from ..protocol.running import ReplyBegun, ReplyPiece, Streamed

_FRAME_SECONDS = 0.012


class TokenSender:
    """A reply is named by the id of the model's call. These methods are called from the tasks' threads."""

    def __init__(self, send: Callable[[Streamed], None]) -> None:
        self._send = send
        self._lock = Lock()
        self._news = Event()
        self._is_on = self._is_installed = False
        self._tasks: dict[str, str] = {}
        """The id of each reply's task."""
        self._begun: list[ReplyBegun] = []
        self._pieces: list[ReplyPiece] = []
        self._dropped: list[str] = []

    @contextmanager
    def streaming(self, is_wanted: bool) -> Iterator[None]:
        if is_wanted and not self._is_installed:
            self._is_installed = True
            # A full garbage collection over a provider's modules would hold up the tokens for a tenth of a second.
            gc.freeze()
            when_imported("langchain_core.tracers.context", self._listen)
            when_imported("langchain_core.language_models.chat_models", self._stream_invoked)
            Thread(target=self._send_by_frame, daemon=True).start()
        self._is_on = is_wanted
        try:
            yield
        finally:
            self._is_on = False
            self._tasks.clear()
            self._flush()

    def begin(self, reply: str, tags: Iterable[str]) -> None:
        if not self._is_on or TAG_NOSTREAM in tags:
            return
        try:
            frame = current_frame("A model")
        except RuntimeError:
            # An expression or a tried edit, which is no part of the run.
            return
        saved = frame.run
        while not saved.journal and saved.outer:
            saved = saved.outer
        with self._lock:
            self._tasks[reply] = frame.task.id
            self._begun.append(ReplyBegun(reply, frame.run.path_of(frame.task), saved.checkpoint.id))

    def follows(self, reply: str) -> bool:
        return reply in self._tasks

    def add(self, pieces: Iterable[ReplyPiece]) -> None:
        with self._lock:
            self._pieces += pieces
        self._news.set()

    def drop(self, reply: str) -> None:
        with self._lock:
            if self._tasks.pop(reply, None):
                self._dropped.append(reply)
                self._news.set()

    def drop_those_of(self, failed: Task) -> None:
        for reply, task in self._tasks.copy().items():
            if task == failed.id:
                self.drop(reply)

    def _listen(self, contexts: ModuleType) -> None:
        from .listener import TokenListener

        # As the variable's default, it reaches every thread.
        listener: ContextVar[Any] = ContextVar("token_listener", default=TokenListener(self))  # noqa: B039
        contexts.register_configure_hook(listener, inheritable=False)

    def _stream_invoked(self, chat_models: ModuleType) -> None:
        from .model_streaming import stream_invoked_models

        stream_invoked_models(chat_models.BaseChatModel, self)

    def _send_by_frame(self) -> None:
        while self._news.wait():
            self._flush()
            time.sleep(_FRAME_SECONDS)

    def _flush(self) -> None:
        with self._lock:
            self._news.clear()
            if self._pieces or self._dropped:
                self._send(Streamed(tuple(self._begun), tuple(self._pieces), tuple(self._dropped)))
            if self._pieces or self._dropped or not self._is_on:
                self._begun, self._pieces, self._dropped = [], [], []
