"""The calls of chat models. A reply is kept whole, so one record serves a call that streams and one that does not."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from langchain_core.messages import AIMessageChunk, message_chunk_to_message
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult

from ...checkpoint.call_records import Request, Response
from ...checkpoint.records import Tree
from .exchange import Wrapper, model_wrappers
from .models import ModelExchange, pieces_of
from .prompts import stored_prompt
from .storing import revived, stored


def wrappers_for(base: type) -> dict[str, Wrapper]:
    return model_wrappers(ChatExchange)


class ChatExchange(ModelExchange):
    def request(self) -> Request:
        messages = stored_prompt(self.first_argument("messages"))
        return self.request_for("chat", messages, self.subject._get_invocation_params(**self.options))

    def response_of(self, result: Any) -> Response:
        messages = [_stored_reply(each.message) for each in result.generations]
        details = {
            "infos": stored([each.generation_info for each in result.generations]),
            "output": stored(result.llm_output),
            "others": messages[1:],
            "reports": getattr(self.subject, "streaming", False) is True,
        }
        usage = next((getattr(each.message, "usage_metadata", None) for each in result.generations), None) or {}
        return Response(
            next(iter(messages), None),
            details={name: detail for name, detail in details.items() if detail},
            input_tokens=usage.get("input_tokens", 0),
            output_tokens=usage.get("output_tokens", 0),
        )

    def result_of(self, response: Response) -> Any:
        details = response.details
        messages = [self._message(tree) for tree in (response.reply, *details.get("others", ()))]
        infos = revived(details.get("infos")) or [None] * len(messages)
        generations = [
            ChatGeneration(message=message, generation_info=info) for message, info in zip(messages, infos, strict=True)
        ]
        return ChatResult(generations=generations, llm_output=revived(details.get("output")))

    def copy_of(self, chunk: Any) -> Any:
        return chunk.model_copy(update={"message": chunk.message.model_copy()})

    def streamed_response(self, chunks: list[Any]) -> Response:
        if not chunks:
            return Response()
        whole = chunks[0] + chunks[1:]
        generation = ChatGeneration(
            message=message_chunk_to_message(whole.message), generation_info=whole.generation_info
        )
        response = self.response_of(ChatResult(generations=[generation]))
        return response._replace(details={**response.details, "lengths": [len(chunk.text) for chunk in chunks]})

    def chunks_of(self, response: Response) -> Iterator[Any]:
        if response.reply is None:
            return
        message, details = self._message(response.reply), response.details
        *earlier, last = [*_contents(message.content, details.get("lengths"))] or [message.content]
        for content in earlier:
            yield ChatGenerationChunk(message=AIMessageChunk(content=content, id=message.id))
        calls = [{**call, "args": json.dumps(call["args"])} for call in getattr(message, "tool_calls", ())]
        ending = AIMessageChunk(
            content=last,
            id=message.id,
            name=message.name,
            additional_kwargs=message.additional_kwargs,
            response_metadata={**(revived(details.get("output")) or {}), **message.response_metadata},
            usage_metadata=getattr(message, "usage_metadata", None),
            tool_call_chunks=[
                {"name": call["name"], "args": call["args"], "id": call["id"], "index": index}
                for index, call in enumerate([*calls, *getattr(message, "invalid_tool_calls", ())])
            ],
        )
        yield ChatGenerationChunk(message=ending, generation_info=revived(details.get("infos", [None])[0]))

    def tokens_of(self, response: Response, *, is_stream: bool) -> Iterator[Any]:
        reports = not is_stream and response.details.get("reports") and self.kwargs.get("run_manager")
        return self.chunks_of(response) if reports else iter(())

    def _message(self, tree: Tree) -> Any:
        message, form = revived(tree), self.kwargs.get("response_format", {})
        # OpenAI's client checks the reply against the program's class, which must be today's.
        if message.additional_kwargs.get("parsed") is not None and hasattr(form, "model_validate_json"):
            message.additional_kwargs["parsed"] = form.model_validate_json(message.text)
        return message


def _stored_reply(message: Any) -> Tree:
    parsed = message.additional_kwargs.get("parsed")
    if hasattr(parsed, "model_dump"):
        plain = {**message.additional_kwargs, "parsed": parsed.model_dump(mode="json")}
        message = message.model_copy(update={"additional_kwargs": plain})
    return stored(message)


def _contents(content: Any, lengths: list[int] | None) -> Iterator[Any]:
    if isinstance(content, str):
        yield from pieces_of(content, lengths)
        return
    for block in content:
        # Only blocks that have an index are joined again.
        if isinstance(block, dict) and block.get("type") == "text" and block.get("text") and "index" in block:
            first, *rest = pieces_of(block["text"], None)
            yield [{**block, "text": first}]
            yield from ([{"type": "text", "text": word, "index": block["index"]}] for word in rest)
        else:
            yield [block]
