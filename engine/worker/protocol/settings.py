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

    @property
    def name(self) -> str:
        """Its path as people read it, such as `database.password`."""
        return ".".join(str(key) for key in self.path[1:] if key != "configurable")

    @property
    def field(self) -> str:
        return next((str(key) for key in self.path[1:] if key != "configurable"), "")


@dataclass(frozen=True)
class RunSettings:
    context: dict[str, Any] = field(default_factory=dict)
    """For `runtime.context`. Graphs written before that existed find the same values in `configurable`."""
    config: dict[str, Any] = field(default_factory=dict)
    """As LangGraph takes it: `configurable`, `recursion_limit`, `tags` and `metadata`."""
    preset: str = ""
    version: int = 0
    preset_id: str = ""
    is_changed: bool = False
    """These four say which preset the values began as, and whether they have been changed since."""
    withheld: tuple[Withheld, ...] = ()

    @classmethod
    def from_fields(cls, fields: dict[str, Any]) -> RunSettings:
        withheld = tuple(Withheld(tuple(each["path"]), each["variable"]) for each in fields["withheld"])
        return cls(**{**fields, "withheld": withheld})

    @property
    def title(self) -> str:
        if self.preset:
            return f"{self.preset} v{self.version}{', changed' if self.is_changed else ''}"
        # Metadata only labels a run, and a server adds some to each.
        metadata = {key: value for key, value in self.config.items() if key == "metadata"}
        return "the defaults" if self.has_values_of(RunSettings(config=metadata)) else "unsaved settings"

    def values_alone(self) -> RunSettings:
        return RunSettings(self.context, self.config, withheld=self.withheld)

    def has_values_of(self, other: RunSettings) -> bool:
        usual: dict[str, Any] = {"configurable": {}}
        return (self.context, usual | self.config) == (other.context, usual | other.config)

    def value_at(self, path: tuple[str | int, ...]) -> Any:
        """None where there is none."""
        value: Any = vars(self)
        try:
            for key in path:
                value = value[key]
        except (LookupError, TypeError):
            return None
        return value

    def secrets(self) -> dict[str, str]:
        """The withheld values that are here, by variable."""
        found = ((each.variable, self.value_at(each.path)) for each in self.withheld)
        return {variable: value for variable, value in found if isinstance(value, str)}
