"""The store contract. A subclass writes `batch` and `abatch`; every other method is one op."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from importlib import import_module
from typing import Any, Literal

from .embed import AEmbeddingsFunc, EmbeddingsFunc, ensure_embeddings, get_text_at_path, tokenize_path
from .namespaces import InvalidNamespaceError, check_labels, check_writable, validate_op_namespace
from .records import (
    GetOp,
    IndexConfig,
    Item,
    ListNamespacesOp,
    MatchCondition,
    Namespace,
    NamespaceMatchType,
    NamespacePath,
    Op,
    PutOp,
    Result,
    SearchItem,
    SearchOp,
    TTLConfig,
)

__all__ = [
    "NOT_PROVIDED",
    "AEmbeddingsFunc",
    "BaseStore",
    "EmbeddingsFunc",
    "GetOp",
    "IndexConfig",
    "InvalidNamespaceError",
    "Item",
    "ListNamespacesOp",
    "MatchCondition",
    "NamespaceMatchType",
    "NamespacePath",
    "NotProvided",
    "Op",
    "PutOp",
    "Result",
    "SearchItem",
    "SearchOp",
    "TTLConfig",
    "ensure_embeddings",
    "get_text_at_path",
    "tokenize_path",
    "validate_op_namespace",
]


class NotProvided:
    """Tells a `ttl` that was left out, which means the store's default, from None, which means for ever."""

    def __bool__(self) -> bool:
        return False


NOT_PROVIDED = NotProvided()


class BaseStore(ABC):
    supports_ttl: bool = False
    ttl_config: TTLConfig | None = None

    @abstractmethod
    def batch(self, ops: Iterable[Op]) -> list[Any]:
        """One `Result` for each op, in their order."""

    @abstractmethod
    async def abatch(self, ops: Iterable[Op]) -> list[Any]: ...

    def get(self, namespace: Namespace, key: str, *, refresh_ttl: bool | None = None) -> Item | None:
        item: Item | None = self.batch([self._getting(namespace, key, refresh_ttl)])[0]
        return item

    async def aget(self, namespace: Namespace, key: str, *, refresh_ttl: bool | None = None) -> Item | None:
        item: Item | None = (await self.abatch([self._getting(namespace, key, refresh_ttl)]))[0]
        return item

    def put(
        self,
        namespace: Namespace,
        key: str,
        value: Mapping[str, Any],
        index: Literal[False] | list[str] | None = None,
        *,
        ttl: float | NotProvided | None = NOT_PROVIDED,
    ) -> None:
        self.batch([self._putting(namespace, key, value, index, ttl)])

    async def aput(
        self,
        namespace: Namespace,
        key: str,
        value: Mapping[str, Any],
        index: Literal[False] | list[str] | None = None,
        *,
        ttl: float | NotProvided | None = NOT_PROVIDED,
    ) -> None:
        await self.abatch([self._putting(namespace, key, value, index, ttl)])

    def delete(self, namespace: Namespace, key: str) -> None:
        self.batch([_deleting(namespace, key)])

    async def adelete(self, namespace: Namespace, key: str) -> None:
        await self.abatch([_deleting(namespace, key)])

    def search(self, namespace_prefix: Namespace, /, **options: Any) -> list[SearchItem]:
        """Takes `query`, `filter`, `limit`, `offset` and `refresh_ttl`."""
        items: list[SearchItem] = self.batch([self._searching(namespace_prefix, **options)])[0]
        return items

    async def asearch(self, namespace_prefix: Namespace, /, **options: Any) -> list[SearchItem]:
        items: list[SearchItem] = (await self.abatch([self._searching(namespace_prefix, **options)]))[0]
        return items

    def list_namespaces(self, **options: Any) -> list[Namespace]:
        """Takes `prefix`, `suffix`, `max_depth`, `limit` and `offset`."""
        namespaces: list[Namespace] = self.batch([_listing(**options)])[0]
        return namespaces

    async def alist_namespaces(self, **options: Any) -> list[Namespace]:
        namespaces: list[Namespace] = (await self.abatch([_listing(**options)]))[0]
        return namespaces

    def _getting(self, namespace: Namespace, key: str, refresh_ttl: bool | None) -> GetOp:
        check_labels(namespace)
        return GetOp(namespace, str(key), self._refreshes(refresh_ttl))

    def _putting(self, namespace: Namespace, key: str, value: Mapping[str, Any], index: Any, ttl: Any) -> PutOp:
        check_writable(namespace)
        if ttl is NOT_PROVIDED:
            ttl = self.ttl_config.get("default_ttl") if self.ttl_config else None
        elif ttl is not None and not self.supports_ttl:
            raise NotImplementedError(f"TTL is not supported by {type(self).__name__}. Use SqliteStore, or no ttl.")
        return PutOp(namespace, str(key), value, index, ttl)

    def _searching(self, prefix: Namespace, /, refresh_ttl: bool | None = None, **options: Any) -> SearchOp:
        check_labels(prefix)
        return SearchOp(prefix, refresh_ttl=self._refreshes(refresh_ttl), **options)

    def _refreshes(self, asked: bool | None) -> bool:
        if asked is not None:
            return asked
        return self.ttl_config.get("refresh_on_read", True) if self.ttl_config else True


def _deleting(namespace: Namespace, key: str) -> PutOp:
    check_labels(namespace)
    return PutOp(namespace, str(key), None)


def _listing(prefix: NamespacePath | None = None, suffix: NamespacePath | None = None, **options: Any) -> Op:
    conditions = (MatchCondition("prefix", prefix or ()), MatchCondition("suffix", suffix or ()))
    op = ListNamespacesOp(tuple(condition for condition in conditions if condition.path), **options)
    validate_op_namespace(op)
    return op


def __getattr__(name: str) -> Any:
    if name == "Embeddings":
        return import_module("langchain_core.embeddings").Embeddings
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
