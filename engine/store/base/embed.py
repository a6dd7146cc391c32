"""Finds the texts in a value, and gives any embedding function the methods of LangChain's `Embeddings`."""

from __future__ import annotations

import json
import re
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from importlib import import_module
from inspect import iscoroutinefunction
from typing import Any, TypeAlias

EmbeddingsFunc: TypeAlias = Callable[[Sequence[str]], list[list[float]]]
AEmbeddingsFunc: TypeAlias = Callable[[Sequence[str]], Awaitable[list[list[float]]]]

_TOKEN = re.compile(r"\[[^\]]*\]|\{[^}]*\}|[^.\[{]+")
_POSITION = re.compile(r"\[(-?\d+)\]")
_to_text = json.JSONEncoder(ensure_ascii=False, sort_keys=True, default=str).encode


class EmbeddingsLambda:
    def __init__(self, func: EmbeddingsFunc | AEmbeddingsFunc) -> None:
        self.func: Callable[[list[str]], Any] = func
        self.is_async = iscoroutinefunction(func) or iscoroutinefunction(type(func).__call__)

    def embed_documents(self, texts: list[str]) -> Any:
        if self.is_async:
            raise ValueError("The embedding function is async. Use the store's async methods, such as aput.")
        return self.func(texts)

    def embed_query(self, text: str) -> Any:
        return self.embed_documents([text])[0]

    async def aembed_documents(self, texts: list[str]) -> Any:
        from asyncio import to_thread

        return await (self.func(texts) if self.is_async else to_thread(self.func, texts))

    async def aembed_query(self, text: str) -> Any:
        return (await self.aembed_documents([text]))[0]


def ensure_embeddings(embed: Any) -> Any:
    if isinstance(embed, str):
        return import_module("langchain.embeddings").init_embeddings(embed)
    if hasattr(embed, "embed_documents"):
        return embed
    if not callable(embed):
        raise ValueError(f"`embed` must be an Embeddings, a function or a model's name, not {embed!r}.")
    return EmbeddingsLambda(embed)


def tokenize_path(path: str) -> list[str]:
    return _TOKEN.findall(path)


def get_text_at_path(obj: Any, path: str | list[str]) -> list[str]:
    """Paths look like `a.b`, `a[0]`, `a[*].b`, `a.*` and `{a,b.c}`. The path `$` is the whole value."""
    if not path or path == "$":
        return [_to_text(obj)]
    found = _follow(obj, tokenize_path(path) if isinstance(path, str) else path)
    return [_to_text(each) if isinstance(each, (dict, list, tuple)) else str(each) for each in found]


def _follow(value: Any, tokens: Sequence[str]) -> Iterator[Any]:
    if tokens:
        for part in _parts(value, tokens[0]):
            yield from _follow(part, tokens[1:])
    elif value is not None:
        yield value


def _parts(value: Any, token: str) -> Iterable[Any]:
    if isinstance(value, (list, tuple)):
        if position := _POSITION.fullmatch(token):
            return [value[int(position[1])]] if -len(value) <= int(position[1]) < len(value) else ()
        return value if token in ("*", "[*]") else ()
    if not isinstance(value, dict):
        return ()
    if token.startswith("{"):
        return [part for path in token[1:-1].split(",") for part in _follow(value, tokenize_path(path.strip()))]
    return value.values() if token == "*" else [value.get(token)]
