"""The calls of plain text models."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from langchain_core.outputs import Generation, GenerationChunk, LLMResult

from ...checkpoint.call_records import Request, Response
from .exchange import Wrapper, model_wrappers
from .models import ModelExchange, pieces_of
from .storing import revived, stored


def wrappers_for(base: type) -> dict[str, Wrapper]:
    return model_wrappers(TextExchange)


class TextExchange(ModelExchange):
    def request(self) -> Request:
        given = self.first_argument("prompts")
        prompts = [given] if isinstance(given, str) else given
        return self.request_for("text", stored(prompts), {**self.subject._identifying_params, **self.options})

    def response_of(self, result: Any) -> Response:
        usage = (result.llm_output or {}).get("token_usage") or {}
        choices = [[[each.text, each.generation_info] for each in choices] for choices in result.generations]
        return Response(
            stored([each[0][0] if each else "" for each in choices]),
            details={"choices": stored(choices), "output": stored(result.llm_output)},
            input_tokens=usage.get("prompt_tokens", 0),
            output_tokens=usage.get("completion_tokens", 0),
        )

    def result_of(self, response: Response) -> Any:
        choices = revived(response.details.get("choices")) or [[[text, None]] for text in response.reply]
        generations = [[Generation(text=text, generation_info=info) for text, info in each] for each in choices]
        return LLMResult(generations=generations, llm_output=revived(response.details.get("output")))

    def streamed_response(self, chunks: list[Any]) -> Response:
        texts = [chunk.text for chunk in chunks]
        return Response([stored("".join(texts))], details={"lengths": [len(text) for text in texts]})

    def chunks_of(self, response: Response) -> Iterator[Any]:
        for text in response.reply or ():
            for piece in pieces_of(text, response.details.get("lengths")) if text else [""]:
                yield GenerationChunk(text=piece)

    def tokens_of(self, response: Response, *, is_stream: bool) -> Iterator[Any]:
        reports = self.kwargs.get("run_manager") and (is_stream or getattr(self.subject, "streaming", False))
        return self.chunks_of(response) if reports else iter(())
