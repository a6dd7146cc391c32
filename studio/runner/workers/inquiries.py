"""The questions that a worker has been asked beside its runs. It answers them in order."""

from collections import deque
from collections.abc import Callable
from typing import Any

from engine.worker.protocol.inquiries import Answer, Unanswered


class Inquiries:
    def __init__(self) -> None:
        self._waiting: deque[Callable[[Any], object]] = deque()

    def expect(self, then: Callable[[Any], object]) -> None:
        self._waiting.append(then)

    def deliver(self, answer: Answer) -> None:
        if self._waiting:
            self._waiting.popleft()(answer)

    def give_up(self, reason: str) -> None:
        # Taken first, since one who is told may ask again at once.
        waiting, self._waiting = self._waiting, deque()
        for then in waiting:
            then(Unanswered(reason))
