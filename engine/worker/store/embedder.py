"""The embedding model that a manifest's `store.index` names, made callable from sync and async nodes alike."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

from ...errors import StoreError
from ...store.base import ensure_embeddings
from ..event_loops import wait_in_background
from ..failures import Refusal


def store_options(given: dict[str, Any], import_file: Callable[[Path], ModuleType]) -> dict[str, Any]:
    """The manifest's `store`, with a model in place of its name."""
    index = given.get("index")
    if not index:
        return given
    embed = index["embed"]
    file, _, name = embed.rpartition(":")
    if file.lower().endswith(".py"):
        path = Path(file.replace("\\", "/")).resolve()
        if not path.is_file():
            raise Refusal(f"langgraph.json: store.index.embed is in {file}, but there is no such file.")
        embed = getattr(import_file(path), name, None)
        if embed is None:
            raise Refusal(
                f"langgraph.json: store.index.embed names {name!r}, but {path.name} has nothing of that name."
            )
    return {**given, "index": {**index, "embed": _Embedder(embed, index.get("dims"))}}


class _Embedder:
    def __init__(self, embed: Any, dims: int | None) -> None:
        self._embed, self._dims = embed, dims

    @cached_property
    def _model(self) -> Any:
        """Made at its first use, so that a graph loads without the provider's package and key."""
        return ensure_embeddings(self._embed)

    def embed_documents(self, texts: list[str]) -> list[Any]:
        return list(map(self._checked, _call(self._model, "embed_documents", texts)))

    def embed_query(self, text: str) -> Any:
        return self._checked(_call(self._model, "embed_query", text))

    async def aembed_documents(self, texts: list[str]) -> list[Any]:
        from asyncio import to_thread

        return await to_thread(self.embed_documents, texts)

    async def aembed_query(self, text: str) -> Any:
        from asyncio import to_thread

        return await to_thread(self.embed_query, text)

    def _checked(self, vector: Any) -> Any:
        if self._dims and len(vector) != self._dims:
            raise StoreError(
                f"langgraph.json: store.index.dims is {self._dims}, but the model gave {len(vector)} numbers. "
                f"Set it to {len(vector)}."
            )
        return vector


def _call(model: Any, method: str, argument: Any) -> Any:
    if getattr(model, "is_async", False):
        return wait_in_background(getattr(model, f"a{method}")(argument))
    return getattr(model, method)(argument)
