"""Recognises the classes that users write schemas with. The project may not have pydantic, so it is not imported."""

from __future__ import annotations

from typing import Any


def is_model(cls: Any) -> bool:
    """Tests a dunder, since an alias such as `Annotated[Model, reducer]` forwards its class's other attributes."""
    return hasattr(cls, "__pydantic_root_model__")


def is_root_model(cls: Any) -> bool:
    return getattr(cls, "__pydantic_root_model__", False)


def is_typed_dict(cls: Any) -> bool:
    """Unlike `typing.is_typeddict`, it knows those of `typing_extensions` too."""
    return hasattr(cls, "__total__")


def declares_fields(cls: Any) -> bool:
    return is_model(cls) or hasattr(cls, "__dataclass_fields__")


def declared_fields(cls: Any) -> dict[str, Any]:
    """Those of a pydantic model or a dataclass. Any other class has none."""
    return cls.model_fields if is_model(cls) else getattr(cls, "__dataclass_fields__", {})
