"""Turns the chunks of any provider's chat model into pieces of a reply."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler

from ..protocol.running import ReplyPiece

if TYPE_CHECKING:
    from .sender import TokenSender


class TokenListener(BaseCallbackHandler):
    run_inline = ignore_chain = ignore_agent = ignore_retriever = True

    def __init__(self, tokens: TokenSender) -> None:
        self._tokens = tokens

    def on_chat_model_start(self, serialized: Any, messages: Any, *, run_id: UUID, **details: Any) -> None:
        self._tokens.begin(str(run_id), details.get("tags") or ())

    def on_llm_new_token(self, token: Any, *, run_id: UUID, chunk: Any = None, **details: Any) -> None:
        reply = str(run_id)
        if self._tokens.follows(reply) and hasattr(chunk, "message"):
            self._tokens.add(list(_pieces_of(reply, chunk.message)))

    def on_llm_error(self, error: BaseException, *, run_id: UUID, **details: Any) -> None:
        self._tokens.drop(str(run_id))


def _pieces_of(reply: str, chunk: Any) -> Iterator[ReplyPiece]:
    # `content_blocks` is LangChain's one spelling of what each provider spells in its own way.
    for block in chunk.content_blocks:
        kind = block.get("type")
        if kind in ("text", "reasoning") and block.get(kind):
            yield ReplyPiece(reply, kind, block[kind])
    for call in getattr(chunk, "tool_call_chunks", ()):
        # A provider that sends each call whole gives it no index.
        which = str(call.get("id") if call.get("index") is None else call["index"])
        yield ReplyPiece(reply, "tool", call.get("name") or "", which)
        yield ReplyPiece(reply, "arguments", call.get("args") or "", which)
