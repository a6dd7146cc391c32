"""Merges messages into a conversation. It runs at every step of a chat, so appending does no work per old message."""

from __future__ import annotations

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
    merged, new = _as_messages(left), _as_messages(right)
    new_ids = list(map(_id_of, new))
    if REMOVE_ALL_MESSAGES in new_ids:
        return new[len(new_ids) - new_ids[::-1].index(REMOVE_ALL_MESSAGES) :]
    old_ids = list(map(_id_of, merged))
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


def _as_messages(given: Any) -> list[Any]:
    """A new list of whole messages, each with an id."""
    messages = list(given) if isinstance(given, list) else [given]
    if not all(
        issubclass(cls, BaseMessage) and not issubclass(cls, BaseMessageChunk) for cls in set(map(type, messages))
    ):
        messages = [message_chunk_to_message(message) for message in convert_to_messages(messages)]
    if not all(map(_id_of, messages)):
        for message in messages:
            if message.id is None:
                message.id = str(uuid4())
    return messages
