"""What the calls of chat models and of text models have in common."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import Any

from ...checkpoint.call_records import Kind, Request
from ...checkpoint.records import Tree
from .exchange import Exchange
from .storing import stored, without_named_secrets

# These say how a reply travels, or repeat the model's name.
_IGNORED_PARAMETERS = ("stream", "streaming", "stream_options", "stream_usage", "model", "model_name", "run_manager")
_WORD = re.compile(r"\s*\S+|\s+")


class ModelExchange(Exchange):
    def request_for(self, kind: Kind, input: Tree, parameters: dict[str, Any]) -> Request:
        # Some providers, such as Ollama, say which model it is only to tracers.
        traced = self.subject._get_ls_params(**self.options)
        known = {name: traced.get(f"ls_{name}") for name in ("temperature", "max_tokens")}
        if "max_completion_tokens" in parameters:
            del known["max_tokens"]
        name = traced.get("ls_model_name") or parameters.get("model") or parameters.get("model_name")
        given = {
            name: _described(value)
            for name, value in {**known, **parameters}.items()
            if value is not None and name not in _IGNORED_PARAMETERS
        }
        tools = given.pop("tools") if isinstance(given.get("tools"), list) else []
        name = name if isinstance(name, str) else type(self.subject).__name__
        return Request(kind, name, input, without_named_secrets(stored(given)), without_named_secrets(stored(tools)))

    def first_argument(self, name: str) -> Any:
        return self.args[0] if self.args else self.kwargs[name]

    @property
    def options(self) -> dict[str, Any]:
        given = {**dict(zip(["stop"], self.args[1:], strict=False)), **self.kwargs}
        return {name: value for name, value in given.items() if name not in ("messages", "prompts", "run_manager")}


def pieces_of(text: str, lengths: Sequence[int] | None) -> Iterator[str]:
    """A text in the chunks that it first came in, or else word by word."""
    if lengths is None or sum(lengths) != len(text):
        return iter(_WORD.findall(text))
    return (text[start:stop] for start, stop in pairwise(accumulate(lengths, initial=0)))


def _described(value: Any) -> Any:
    """A class or a tool stands for its schema, which is what the model is sent."""
    if type(value) in (list, tuple):
        return [_described(item) for item in value]
    if type(value) is dict:
        return {name: _described(item) for name, item in value.items()}
    if callable(value) or hasattr(value, "tool_call_schema"):
        with suppress(Exception):
            return _schema_of_class(value) if isinstance(value, type) else _schema_of(value)
    return value


def _schema_of(value: Any) -> Any:
    from langchain_core.utils.function_calling import convert_to_openai_function

    return convert_to_openai_function(value)


_schema_of_class = lru_cache(256)(_schema_of)
