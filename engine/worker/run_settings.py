"""The settings of a run: all that a graph is given besides its input."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Withheld:
    """A secret among the settings, which is used but never stored."""

    path: tuple[str | int, ...]
    """It starts with "context" or "config"."""
    variable: str
    """The variable of the project's `.env` that supplies it to later runs."""


@dataclass(frozen=True)
class RunSettings:
    context: dict[str, Any] = field(default_factory=dict)
    """For `runtime.context`. Graphs written before that existed find the same values in `configurable`."""
    config: dict[str, Any] = field(default_factory=dict)
    """As LangGraph takes it: `configurable`, `recursion_limit`, `tags` and `metadata`."""
    preset: str = ""
    version: int = 0
    is_changed: bool = False
    """These three say which preset the values began as, and whether they have been changed since."""
    withheld: tuple[Withheld, ...] = ()

    @classmethod
    def from_fields(cls, fields: dict[str, Any]) -> RunSettings:
        withheld = tuple(Withheld(tuple(each["path"]), each["variable"]) for each in fields["withheld"])
        return cls(**{**fields, "withheld": withheld})
