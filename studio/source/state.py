"""Reads the keys of a graph's state from its class."""

from dataclasses import dataclass
from typing import Literal

from engine.worker.shape import GraphShape, Place
from studio.source.locks import Lock

REDUCERS = ("operator.add", "operator.or_", "add_messages")


@dataclass(frozen=True)
class StateKey:
    name: str
    type: str
    reducer: str | None
    default: str | None
    place: Place | None
    lock: Lock | None


@dataclass(frozen=True)
class StateSchema:
    name: str
    kind: Literal["typeddict", "dataclass", "pydantic", "plain", "unknown"]
    keys: tuple[StateKey, ...]
    place: Place | None
    lock: Lock | None
    """Why no key can be added."""


def read_state(shape: GraphShape) -> StateSchema:
    raise NotImplementedError
