"""Recognises the classes that users write schemas with. The project may not have pydantic, so it is not imported."""

from __future__ import annotations

from typing import Any


def is_model(cls: Any) -> bool:
    """Asked by a dunder, since an alias such as `Annotated[Model, reducer]` passes on its class's other attributes."""
    return hasattr(cls, "__pydantic_root_model__")


def declares_fields(cls: Any) -> bool:
    return is_model(cls) or hasattr(cls, "__dataclass_fields__")


def declared_fields(cls: Any) -> dict[str, Any]:
    """Those of a pydantic model or a dataclass. Any other class has none."""
    return cls.model_fields if is_model(cls) else getattr(cls, "__dataclass_fields__", {})
