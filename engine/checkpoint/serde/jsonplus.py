"""LangGraph's default serializer, which programs name in order to list the classes that it may restore."""

from __future__ import annotations

import json
from typing import Any

from ...errors import HistoryError
from ..decoder import decode
from ..encoder import encode

_KIND = "stepgraph"
_LANGGRAPHS = "langgraph.checkpoint.serde.jsonplus.JsonPlusSerializer"


class JsonPlusSerializer:
    """Its options change nothing: tagged JSON holds no pickle, and restoring it calls no constructor."""

    def __init__(
        self, *, pickle_fallback: bool = False, allowed_json_modules: Any = None, allowed_msgpack_modules: Any = None
    ) -> None:
        pass

    def dumps_typed(self, obj: Any) -> tuple[str, bytes]:
        return _KIND, json.dumps(encode(obj)).encode()

    def loads_typed(self, data: tuple[str, bytes]) -> Any:
        kind, text = data
        if kind != _KIND:
            raise HistoryError(f"A value in LangGraph's {kind!r} format cannot be read by Stepgraph's engine.")
        return decode(json.loads(text))


def is_stock(serde: Any) -> bool:
    """Whether it is the default serializer, this one or LangGraph's own, and no subclass."""
    kind = type(serde)
    return kind is JsonPlusSerializer or f"{kind.__module__}.{kind.__name__}" == _LANGGRAPHS


def refuse_custom(serde: Any) -> None:
    """Any other serializer, such as one that encrypts, would be passed over without its owner knowing."""
    if not is_stock(serde):
        raise NotImplementedError(
            f"Custom serializers such as {type(serde).__name__} are not supported: values are stored as tagged JSON."
        )
