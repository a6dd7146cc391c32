"""What a worker has said of threads, so that it is not asked again while a thread stays as it was."""

from collections import OrderedDict
from typing import NamedTuple

_CHARACTERS_KEPT = 8_000_000
# What an entry takes besides its texts.
_OVERHEAD = 500


class _Answer(NamedTuple):
    revision: object
    text: str
    size: int


class AnswerCache:
    """One answer to each question. Those asked for least recently give way."""

    def __init__(self, room: int = _CHARACTERS_KEPT) -> None:
        self._answers: OrderedDict[str, _Answer] = OrderedDict()
        self._room, self._size = room, 0

    def get(self, question: str, revision: object) -> str | None:
        answer = self._answers.get(question)
        if answer is None or answer.revision != revision:
            return None
        self._answers.move_to_end(question)
        return answer.text

    def put(self, question: str, revision: object, text: str) -> None:
        if old := self._answers.pop(question, None):
            self._size -= old.size
        size = len(question) + len(text) + _OVERHEAD
        if size <= self._room:
            self._answers[question] = _Answer(revision, text, size)
            self._size += size
        while self._size > self._room:
            self._size -= self._answers.popitem(last=False)[1].size
