"""Runs a graph, and turns what it streams into the events of LangGraph's API."""

from __future__ import annotations

from collections.abc import AsyncIterator, Collection, Iterator
from contextlib import aclosing
from typing import Any

from ...pregel.graph import Pregel
from ..secrets import without_secrets
from .plain_json import to_text

# These repeat the run's config.
_MAY_HOLD_SECRETS = ("checkpoints", "debug", "tasks", "events")


async def events_of(
    graph: Pregel, input: Any, config: dict[str, Any], modes: Collection[str], **options: Any
) -> AsyncIterator[tuple[str, str]]:
    """Each event's name, which ends with its namespace, and its data."""
    own = list({mode.removesuffix("-tuple") for mode in modes} - {"events"})
    chunks: Any = (_with_events if "events" in modes else _parts)(graph, input, config, stream_mode=own, **options)
    replies = _Replies(modes)
    async with aclosing(chunks):
        async for ns, mode, data in chunks:
            for name, each in replies.add(*data) if mode == "messages" else [(mode, data)]:
                text = to_text(each)
                yield "|".join([name, *ns]), without_secrets(text) if name in _MAY_HOLD_SECRETS else text


async def _parts(graph: Pregel, input: Any, config: dict[str, Any], **options: Any) -> AsyncIterator[Any]:
    chunks: Any = graph.astream(input, config, **options)
    async with aclosing(chunks):
        async for chunk in chunks:
            yield chunk if options["subgraphs"] else ((), *chunk)


async def _with_events(graph: Pregel, input: Any, config: dict[str, Any], **options: Any) -> AsyncIterator[Any]:
    """The other modes' chunks are found among LangChain's events, as the outermost graph's stream."""
    modes = options.pop("stream_mode")
    async with aclosing(graph.astream_events(input, config, stream_mode=modes or ["updates"], **options)) as events:
        async for event in events:
            if modes and event["event"] == "on_chain_stream" and not event["parent_ids"]:
                chunk = event["data"]["chunk"]
                yield chunk if options["subgraphs"] else ((), *chunk)
            yield (), "events", event


class _Replies:
    """The API's "messages" mode gives all of a message so far. Its "messages-tuple" gives each piece."""

    def __init__(self, modes: Collection[str]) -> None:
        self._modes = modes
        self._so_far: dict[str, Any] = {}

    def add(self, message: Any, metadata: dict[str, Any]) -> Iterator[tuple[str, Any]]:
        metadata = {key: without_secrets(value) if type(value) is str else value for key, value in metadata.items()}
        if "messages-tuple" in self._modes:
            yield "messages", [message, metadata]
        if "messages" in self._modes:
            yield from self._sum(message, metadata)

    def _sum(self, message: Any, metadata: dict[str, Any]) -> Iterator[tuple[str, Any]]:
        from langchain_core.messages import BaseMessageChunk, message_chunk_to_message

        before = self._so_far.get(message.id)
        if before is None:
            yield "messages/metadata", {message.id: {"metadata": metadata}}
        is_piece = isinstance(message, BaseMessageChunk)
        whole = before + message if is_piece and isinstance(before, BaseMessageChunk) else message
        self._so_far[message.id] = whole
        yield "messages/partial" if is_piece else "messages/complete", [message_chunk_to_message(whole)]
