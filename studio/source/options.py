"""Reads a node's retry, cache and defer options from its `add_node` call."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from engine.worker.shape import GraphShape
from studio.source.locks import Lock

Option = Literal["retry", "cache", "defer"]


@dataclass(frozen=True)
class NodeOptions:
    attempts: int | None
    cached: bool
    cache_seconds: int | None
    deferred: bool
    locks: Mapping[Option, Lock]
    """The options that cannot be set here, and whose values may not be known."""


def read_options(shape: GraphShape, node: str) -> NodeOptions:
    raise NotImplementedError
