"""Parts of LangGraph that the engine leaves out. They can be imported and named in hints; using one is an error."""

from __future__ import annotations

from typing import Any, NoReturn


def refuse(name: str, way_out: str) -> NoReturn:
    raise NotImplementedError(f"Stepgraph's engine does not support {name}. {way_out}")


def unsupported_class(name: str, way_out: str) -> Any:
    """A class that cannot be made."""
    return type(name, (), {"__init__": lambda *arguments, **options: refuse(name, way_out)})


def unsupported_setting(name: str, way_out: str) -> Any:
    """An attribute that cannot be switched on."""
    return property(lambda self: None, lambda self, value: refuse(name, way_out) if value else None)
