"""The calls of embedding models."""

from __future__ import annotations

from functools import partial
from typing import Any

from ...checkpoint.call_records import Request, Response
from .exchange import Exchange, Wrapper, awaited, returning
from .storing import revived, stored, without_named_secrets

# `Embeddings` has no way to say what sets one model apart from another, so these are the attributes in common use.
_NAMES = ("model", "model_name", "model_id")
_SETTINGS = ("dimensions", "size", "task_type", "output_dimensionality")


def wrappers_for(base: type) -> dict[str, Wrapper]:
    forms = {
        "embed_query": returning,
        "embed_documents": returning,
        "aembed_query": awaited,
        "aembed_documents": awaited,
    }
    return {name: partial(form, EmbeddingExchange) for name, form in forms.items()}


class EmbeddingExchange(Exchange):
    def request(self) -> Request:
        model, options = self.subject, dict(self.kwargs)
        input, *rest = self.args or [options.pop("texts" if "texts" in options else "text", None)]
        names = (getattr(model, each, None) for each in _NAMES)
        name = next((each for each in names if isinstance(each, str)), type(model).__name__)
        given = {**{each: getattr(model, each, None) for each in _SETTINGS}, **options, "more": rest or None}
        parameters = stored({each: value for each, value in given.items() if value is not None})
        return Request("embedding", name, stored(input), without_named_secrets(parameters))

    def response_of(self, result: Any) -> Response:
        return Response(stored(result))

    def result_of(self, response: Response) -> Any:
        return revived(response.reply)
