"""What a store is asked, and what it answers."""

from __future__ import annotations

import builtins
from collections.abc import Mapping
from datetime import datetime
from typing import Any, Literal, NamedTuple, TypeAlias, TypedDict

Namespace: TypeAlias = tuple[str, ...]
NamespacePath: TypeAlias = tuple[str, ...]
"""A pattern for a part of a namespace, in which `"*"` stands for any one label."""
NamespaceMatchType: TypeAlias = Literal["prefix", "suffix"]


def item_value(value: Any) -> Any:
    """A value's fields as a dict. Text, numbers and lists stay as they are, since LangGraph used to store them too."""
    return value if isinstance(value, (str, int, float, list)) else dict(value)


class Item:
    __slots__ = ("created_at", "key", "namespace", "updated_at", "value")

    def __init__(
        self,
        namespace: Namespace,
        key: str,
        value: builtins.dict[str, Any],
        created_at: datetime | str,
        updated_at: datetime | str,
    ) -> None:
        self.namespace = tuple(namespace)
        self.key = key
        self.value = value
        self.created_at = datetime.fromisoformat(created_at) if isinstance(created_at, str) else created_at
        self.updated_at = datetime.fromisoformat(updated_at) if isinstance(updated_at, str) else updated_at

    def dict(self) -> builtins.dict[str, Any]:
        return {
            "namespace": list(self.namespace),
            "key": self.key,
            "value": self.value,
            "created_at": self.created_at.isoformat(),
            "updated_at": self.updated_at.isoformat(),
        }

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Item) and all(getattr(self, name) == getattr(other, name) for name in Item.__slots__)

    def __hash__(self) -> int:
        return hash((self.namespace, self.key))

    def __repr__(self) -> str:
        return f"Item({', '.join(f'{name}={value!r}' for name, value in self.dict().items())})"


class SearchItem(Item):
    __slots__ = ("score",)

    def __init__(
        self,
        namespace: Namespace,
        key: str,
        value: builtins.dict[str, Any],
        created_at: datetime | str,
        updated_at: datetime | str,
        score: float | None = None,
    ) -> None:
        Item.__init__(self, namespace, key, value, created_at, updated_at)
        self.score = score

    def dict(self) -> builtins.dict[str, Any]:
        return {**super().dict(), "score": self.score}


class GetOp(NamedTuple):
    namespace: Namespace
    key: str
    refresh_ttl: bool = True


class SearchOp(NamedTuple):
    namespace_prefix: Namespace
    filter: dict[str, Any] | None = None
    limit: int = 10
    offset: int = 0
    query: str | None = None
    refresh_ttl: bool = True


class MatchCondition(NamedTuple):
    match_type: NamespaceMatchType
    path: NamespacePath


class ListNamespacesOp(NamedTuple):
    match_conditions: tuple[MatchCondition, ...] | None = None
    max_depth: int | None = None
    limit: int = 100
    offset: int = 0


class PutOp(NamedTuple):
    """A value of None deletes the item."""

    namespace: Namespace
    key: str
    value: Mapping[str, Any] | None
    index: Literal[False] | list[str] | None = None  # type: ignore[assignment]
    """The paths of the texts to embed, where they are not the store's own."""
    ttl: float | None = None
    """In minutes."""


Op: TypeAlias = GetOp | SearchOp | PutOp | ListNamespacesOp
Result: TypeAlias = Item | list[Item] | list[SearchItem] | list[Namespace] | None


class IndexConfig(TypedDict, total=False):
    dims: int
    embed: Any
    """A LangChain `Embeddings`, a function from texts to vectors, or a name such as `"openai:model"`."""
    fields: list[str] | None
    """The paths of the texts to embed. Without them, the whole value is embedded as JSON."""


class TTLConfig(TypedDict, total=False):
    """Times are in minutes."""

    default_ttl: float | None
    refresh_on_read: bool
    omit_expired: bool
    """Whether reads leave out the expired items that no sweep has yet deleted."""
    sweep_interval_minutes: float | None
