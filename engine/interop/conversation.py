"""Merges messages into a conversation. It runs at every step of a chat, so old messages are only skimmed, in C."""

from __future__ import annotations

from functools import lru_cache
from operator import attrgetter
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

_id_of = attrgetter("id")


def merge_messages(left: Any, right: Any, format: str | None) -> list[Any]:
    (merged, old_ids), (new, new_ids) = _messages_and_ids(left), _messages_and_ids(right)
    if REMOVE_ALL_MESSAGES in new_ids:
        return new[len(new_ids) - new_ids[::-1].index(REMOVE_ALL_MESSAGES) :]
    distinct = set(new_ids)
    if len(distinct) == len(new) and distinct.isdisjoint(old_ids) and RemoveMessage not in map(type, new):
        merged += new
    else:
        merged = _merge_by_id(merged, old_ids, new)
    if format is None:
        return merged
    if format != "langchain-openai":
        raise ValueError(f"The format {format!r} is not known. The only one is 'langchain-openai'.")
    return convert_to_messages(convert_to_openai_messages(merged, include_id=True))


def _merge_by_id(merged: list[Any], old_ids: list[str], new: list[Any]) -> list[Any]:
    places = {name: place for place, name in enumerate(old_ids)}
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


def _messages_and_ids(given: Any) -> tuple[list[Any], list[str]]:
    """A new list of whole messages, and their ids. Those that had none are given one."""
    messages = list(given) if isinstance(given, list) else [given]
    if not all(map(_is_whole_message, set(map(type, messages)))):
        messages = [message_chunk_to_message(message) for message in convert_to_messages(messages)]
    ids = list(map(_id_of, messages))
    if not all(ids):
        for message in messages:
            if message.id is None:
                message.id = str(uuid4())
        ids = list(map(_id_of, messages))
    return messages, ids


@lru_cache
def _is_whole_message(cls: type) -> bool:
    return issubclass(cls, BaseMessage) and not issubclass(cls, BaseMessageChunk)
