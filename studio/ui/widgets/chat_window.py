"""Chooses which of a conversation's messages are written out, so that no conversation costs more than a screenful."""

from collections.abc import Iterable, Sequence

from studio.ui.widgets.chat_rows import ASIDE_LIMIT, SPEECH_LIMIT
from studio.values.conversation import Coming
from studio.values.messages import is_message, role_of
from studio.values.tags import Tree, payload

_MOST_MESSAGES, _FEWEST_MESSAGES = 20, 3
_MOST_CHARACTERS = 5_000


def reach_back(messages: Sequence[Tree | Coming], stop: int) -> int:
    start = stop - _reach(messages[index] for index in reversed(range(stop)))
    # A result is shown with its call.
    earliest = max(start - _MOST_MESSAGES, 0)
    return next((index for index in range(start, earliest - 1, -1) if not _is_result(messages, index)), start)


def reach_on(messages: Sequence[Tree | Coming], start: int) -> int:
    stop = start + _reach(messages[index] for index in range(start, len(messages)))
    return next((index for index in range(stop, stop + _MOST_MESSAGES) if not _is_result(messages, index)), stop)


def _is_result(messages: Sequence[Tree | Coming], index: int) -> bool:
    return index < len(messages) and is_message(messages[index]) and role_of(messages[index]) == "tool"


def _reach(messages: Iterable[Tree | Coming]) -> int:
    count = characters = 0
    for message in messages:
        if count == _MOST_MESSAGES or (characters > _MOST_CHARACTERS and count >= _FEWEST_MESSAGES):
            break
        count += 1
        # What is coming weighs nothing, so that the window does not shift as it grows.
        if is_message(message):
            content = payload(message).get("content")
            limit = ASIDE_LIMIT if role_of(message) == "tool" else SPEECH_LIMIT
            blocks = content if isinstance(content, list) else [content]
            texts = (block.get("text") if isinstance(block, dict) else block for block in blocks)
            characters += sum(min(len(text), limit) if isinstance(text, str) else ASIDE_LIMIT for text in texts)
    return count
