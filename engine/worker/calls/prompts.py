"""A chat model's messages as trees. A message that a recent prompt held, and that is unchanged, is the very same tree.

So whatever is worked out from a message's tree is worked out once, however many calls the chat goes on to make.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from itertools import compress, count
from operator import is_not
from threading import Lock
from typing import Any

from ...checkpoint.encoder import Encoder
from ...checkpoint.memo import LISTS_KEPT, is_predecessor
from ...checkpoint.records import Tree
from ...checkpoint.size import TooLarge, size_of
from ...checkpoint.watch import CommonWatch
from ..secrets import known_secrets, without_secrets
from .matching import NOT_SENT
from .storing import with_texts

_chats: deque[_Chat] = deque(maxlen=LISTS_KEPT)
_lock = Lock()


def stored_prompt(messages: Sequence[Any]) -> list[Tree]:
    with _lock:
        if chat := next((each for each in _chats if is_predecessor(each.messages, messages)), None):
            _chats.remove(chat)
    if chat is None or chat.is_stale():
        chat = _Chat()
    try:
        trees = chat.follow(messages)
    except TooLarge as error:
        return [{"$": "opaque", "v": f"a prompt of {error}"}]
    with _lock:
        _chats.append(chat)
    return trees


class _Chat:
    """It watches only what is sent. Most of a reply is metadata, which would take longer to check than all the rest."""

    def __init__(self) -> None:
        self.messages: list[Any] = []
        self._trees: list[Tree] = []
        self._watch, self._secrets = CommonWatch(), known_secrets()
        self._watched = self._size = 0

    def is_stale(self) -> bool:
        """It is also once most of the messages that it watches have been replaced."""
        return self._secrets != known_secrets() or self._watched > 2 * len(self.messages) or self._watch.changed()

    def follow(self, messages: Sequence[Any]) -> list[Tree]:
        trees, self._size = self._trees[: len(messages)], 0
        for place in compress(count(), map(is_not, self.messages, messages)):
            trees[place] = self._encode(messages[place])
        trees += map(self._encode, messages[len(trees) :])
        self.messages, self._trees = list(messages), trees
        return trees

    def _encode(self, message: Any) -> Tree:
        encoder, extra = Encoder(describes=True, watches=True), message.__pydantic_extra__
        encoder.watch.add_attributes(message)
        if extra is not None:
            encoder.watch.add_dict(extra)
        fields = {**vars(message), **(extra or {})}
        trees = {name: encoder.encode(value) for name, value in fields.items() if name not in NOT_SENT}
        sent = {name: tree for name, tree in trees.items() if tree or name == "content"}
        self._watch.include(encoder.watch)
        self._watched, self._size = self._watched + 1, size_of(sent, self._size)
        return {"$": "message", "v": with_texts({"type": message.type, **sent}, without_secrets)}
