"""Pydantic models and JSON schemas for a graph's input, output and context."""

from __future__ import annotations

import dataclasses
from collections.abc import Collection
from copy import copy
from types import GenericAlias, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

import typing_extensions
from pydantic import BaseModel, ConfigDict, Field, RootModel, TypeAdapter, create_model
from pydantic.json_schema import GenerateJsonSchema

from ..constants import ROOT
from ..graph.schemas import field_hints
from ..pregel.state import View
from ..schema_classes import is_model

_ANY_TYPE = ConfigDict(arbitrary_types_allowed=True, protected_namespaces=())
_CONFIG_KEYS = {
    "tags": list[str],
    "metadata": dict[str, Any],
    "callbacks": Any,
    "run_name": str,
    "max_concurrency": int | None,
    "recursion_limit": int,
}


class _Lenient(GenerateJsonSchema):
    """One field that JSON cannot describe, such as a client, should not hide all the others."""

    def handle_invalid_for_json_schema(self, schema: Any, error_info: str) -> dict[str, Any]:
        return {}


def input_model(name: str, view: View) -> type[BaseModel]:
    return view.schema if is_model(view.schema) else _root_model(name, view.schema)


def output_model(name: str, view: View) -> type[BaseModel]:
    if view.keys == (ROOT,):
        return _root_model(name, view.schema)
    # No key is required, since a run gives back only those that were written.
    return _keyed_model(name, view.schema, dict.fromkeys(view.keys))


def config_model(name: str, context: Any, include: Collection[str]) -> type[BaseModel]:
    hints = {} if context is None else {"configurable": _Backporter().of(context)}
    hints.update((key, hint) for key, hint in _CONFIG_KEYS.items() if key in include)
    return _model(name, {key: (hint, None) for key, hint in hints.items()})


def view_json_schema(name: str, view: View) -> dict[str, Any]:
    if is_model(view.schema) or typing_extensions.is_typeddict(view.schema):
        return json_schema(view.schema)
    if view.keys == (ROOT,):
        return json_schema(_root_model(name, view.schema))
    return json_schema(_keyed_model(name, view.schema, {key: _default_of(view.schema, key) for key in view.keys}))


def json_schema(hint: Any) -> dict[str, Any]:
    # Within a list, because pydantic takes no config for a class that could have its own.
    listed: Any = GenericAlias(list, _Backporter().of(hint))
    wrapped = TypeAdapter(listed, config=_ANY_TYPE).json_schema(schema_generator=_Lenient)
    schema, definitions = wrapped["items"], wrapped.get("$defs", {})
    # The class's definition is inlined, unless it is recursive.
    if "$ref" in schema and repr(schema["$ref"]) not in repr(definitions):
        schema = definitions.pop(schema["$ref"].rpartition("/")[2])
    return {"$defs": definitions, **schema} if definitions else dict(schema)


def _keyed_model(name: str, schema: Any, defaults: dict[str, Any]) -> type[BaseModel]:
    backporter, hints = _Backporter(), field_hints(schema)
    return _model(name, {key: (backporter.of(hints[key]), default) for key, default in defaults.items()})


def _default_of(schema: Any, key: str) -> Any:
    """Pydantic reads `...` as a required field."""
    field = getattr(schema, "__dataclass_fields__", {}).get(key)
    if field and field.default_factory is not dataclasses.MISSING:
        return field.default_factory()
    return field.default if field and field.default is not dataclasses.MISSING else ...


def _model(name: str, fields: dict[str, Any]) -> type[BaseModel]:
    # Pydantic keeps names with a leading underscore for itself.
    hidden = {key: fields.pop(key) for key in list(fields) if key.startswith("_")}
    for key, (hint, default) in hidden.items():
        fields[f"key{key}"] = Annotated[hint, Field(alias=key)], default
    model: type[BaseModel] = create_model(name, __config__=_ANY_TYPE, **fields)
    return model


def _root_model(name: str, hint: Any) -> type[BaseModel]:
    body = {"__annotations__": {"root": _Backporter().of(hint)}, "model_config": _ANY_TYPE, "__module__": __name__}
    return type(name, (RootModel,), body)


class _Backporter:
    """Before Python 3.12, pydantic refuses `typing.TypedDict`. This swaps each in a hint for a backported copy."""

    def __init__(self) -> None:
        self._made: dict[Any, Any] = {}

    def of(self, hint: Any) -> Any:
        origin = get_origin(hint)
        if origin is None:
            return self._of_class(hint) if isinstance(hint, type) else hint
        if origin is Literal:
            return hint
        arguments = get_args(hint)
        swapped = (self.of(arguments[0]), *arguments[1:]) if origin is Annotated else tuple(map(self.of, arguments))
        if swapped == arguments:
            return hint
        return (Union if origin is UnionType else origin)[swapped if len(swapped) > 1 else swapped[0]]

    def _of_class(self, cls: Any) -> Any:
        if cls in self._made:
            return self._made[cls]
        # Each copy is noted before its fields are looked at, since they may refer to it.
        if typing_extensions.is_typeddict(cls):
            backport = self._made[cls] = typing_extensions.TypedDict(cls.__name__, {}, total=cls.__total__)  # type: ignore[operator]
            backport.__annotations__ = self._hints_of(cls)
            backport.__required_keys__, backport.__optional_keys__ = cls.__required_keys__, cls.__optional_keys__
            backport.__doc__, backport.__module__ = cls.__doc__, cls.__module__
            return backport
        self._made[cls] = cls
        if hasattr(cls, "__dataclass_fields__"):
            hints = self._hints_of(cls)
            if hints != get_type_hints(cls, include_extras=True):
                fields = [(each.name, hints[each.name], copy(each)) for each in dataclasses.fields(cls)]
                self._made[cls] = dataclasses.make_dataclass(cls.__name__, fields, kw_only=True)
        return self._made[cls]

    def _hints_of(self, cls: Any) -> dict[str, Any]:
        return {key: self.of(hint) for key, hint in get_type_hints(cls, include_extras=True).items()}
