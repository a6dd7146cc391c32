"""Merges messages into a conversation. It runs at every step of a chat, so appending is a fast path."""

from __future__ import annotations

from functools import lru_cache
from itertools import repeat
from typing import Any
from uuid import uuid4

from langchain_core.messages import (
    BaseMessage,
    BaseMessageChunk,
    RemoveMessage,
    convert_to_messages,
    convert_to_openai_messages,
    message_chunk_to_message,
)

from ..graph.message import REMOVE_ALL_MESSAGES
from ..types import Overwrite


def merge_messages(left: Any, right: Any, format: str | None) -> list[Any]:
    old, new = _whole_messages(left), _whole_messages(right)
    new_ids = _give_ids(new)
    if REMOVE_ALL_MESSAGES in new_ids:
        last_removal = max(index for index, id in enumerate(new_ids) if id == REMOVE_ALL_MESSAGES)
        return new[last_removal + 1 :]
    merged = old + new if _only_appends(old, new, new_ids) else _merge_by_id(old, new)
    if format is None:
        return merged
    if format != "langchain-openai":
        raise ValueError(f"The format {format!r} is not known. The only one is 'langchain-openai'.")
    return convert_to_messages(convert_to_openai_messages(merged, include_id=True))


def _only_appends(old: list[Any], new: list[Any], new_ids: list[str]) -> bool:
    # With None among them, the same pass finds an old message that has no id yet.
    distinct = {None, *new_ids}
    if len(distinct) <= len(new) or any(isinstance(message, RemoveMessage) for message in new):
        return False
    # With `map`, the pass over the old messages runs in C.
    return distinct.isdisjoint(map(getattr, old, repeat("id")))


def with_ids(written: Any) -> Any:
    """A write whose messages have the ids that they will keep. Text and pairs are converted, to hold one."""
    if type(written) is list:
        # JSON has no tuples, so a pair of role and text may come as a list.
        items = (tuple(each) if type(each) is list else each for each in written)
        return [each if isinstance(each, BaseMessage) and each.id else with_ids(each) for each in items]
    if type(written) is Overwrite:
        return Overwrite(with_ids(written.value))
    if type(written) is dict and "content" in written:
        return written if written.get("id") else {**written, "id": str(uuid4())}
    message = convert_to_messages([written])[0] if isinstance(written, (str, tuple)) and written != () else written
    if isinstance(message, BaseMessage) and message.id is None:
        message.id = str(uuid4())
    return message


def _merge_by_id(old: list[Any], new: list[Any]) -> list[Any]:
    merged = old.copy()
    places = {name: place for place, name in enumerate(_give_ids(old))}
    for message in new:
        removes = isinstance(message, RemoveMessage)
        if message.id in places:
            merged[places[message.id]] = None if removes else message
        elif removes:
            raise ValueError(f"Attempting to delete a message with an ID that doesn't exist ({message.id!r}).")
        else:
            places[message.id] = len(merged)
            merged.append(message)
    return [message for message in merged if message is not None]


def _whole_messages(given: Any) -> list[Any]:
    messages = given if isinstance(given, list) else [given]
    if all(map(_is_whole_message, set(map(type, messages)))):
        return messages
    return [message_chunk_to_message(message) for message in convert_to_messages(messages)]


@lru_cache
def _is_whole_message(cls: type) -> bool:
    return issubclass(cls, BaseMessage) and not issubclass(cls, BaseMessageChunk)


def _give_ids(messages: list[Any]) -> list[str]:
    """The messages' ids, once those that had none have been given one."""
    for message in messages:
        if message.id is None:
            message.id = str(uuid4())
    return [message.id for message in messages]
