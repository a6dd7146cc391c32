"""Validators for the engine's records, which are plain dataclasses. Each is slow to build, so it is built once."""

from functools import cache
from typing import Any

from pydantic import TypeAdapter


@cache
def adapter_for(record: Any) -> TypeAdapter[Any]:
    return TypeAdapter(record)
