"""Turns what a person typed into a value of the type that the schema declares, or says where it does not fit.

`typed` is what the person entered: tagged JSON, in which any part may be plain. `fit` walks it together with the
stored value and the type hint. Only the parts that differ from the stored value are checked and built. The rest is
decoded as it is, so no validator changes a value that the person left alone.
"""

from __future__ import annotations

import dataclasses
import json
from collections import abc, deque
from contextlib import suppress
from enum import Enum, Flag
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from ...checkpoint.classes import find_class
from ...checkpoint.decoder import decode
from ...checkpoint.encoder import encode
from ...checkpoint.messages import stock_classes
from ...checkpoint.objects import fill, kind_of
from ...checkpoint.records import Tree, tag_of
from ...checkpoint.scalars import scalar_for
from ...constants import MISSING
from ...errors import HistoryError, did_you_mean
from ...graph.schemas import resolvable_hints
from ...schema_classes import is_model, is_root_model, is_typed_dict
from ..failures import Refusal
from ..protocol.faults import Fault, ValuePath
from ..secrets import without_secrets

_WANTED = {str: "text", int: "a whole number", float: "a number", bool: "true or false", NoneType: "null"}
_COLLECTIONS = {cls.__name__: cls for cls in (tuple, set, frozenset)}
_OBJECT_KINDS = ("dataclass", "model", "message", "namedtuple")


class SchemaMismatch(Refusal):
    def __init__(self, path: ValuePath, message: str) -> None:
        self.fault = Fault(path, without_secrets(message))
        super().__init__(str(self.fault))


def mismatches_in(error: BaseException, path: ValuePath) -> list[SchemaMismatch]:
    """For an error from a constructor or a validator. Pydantic's own text is not used, since it repeats the input."""
    if type(error).__name__ == "ValidationError" and hasattr(error, "errors"):
        return [
            SchemaMismatch((*path, *each["loc"]), f"{each['msg'].removeprefix('Value error, ').rstrip('.')}.")
            for each in error.errors()
        ]
    return [SchemaMismatch(path, str(error).partition("\n")[0] or type(error).__name__)]


def fit(typed: Tree, stored: Tree, hint: Any, path: ValuePath) -> Any:
    """`stored` is the tree that stood in the same place, or MISSING."""
    # By repr, since `==` takes 1 for True.
    if typed == stored and repr(typed) == repr(stored):
        return decode(typed)
    return _fit_changed(typed, stored, hint, path)


def _fit_changed(typed: Tree, stored: Tree, hint: Any, path: ValuePath) -> Any:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return _fit_changed(typed, stored, arguments[0], path)
    if origin in (Union, UnionType):
        return _fit_union(typed, stored, arguments, path)
    if origin is Literal:
        return _choose(typed, arguments, path)
    cls = _class_for(typed, origin or hint, path)
    if issubclass(cls, Flag) and type(bits := _content(typed)) is int:
        return _built(lambda: cls(bits), path)
    if issubclass(cls, Enum):
        return _choose(typed, tuple(cls), path)
    if cls in _WANTED:
        return _fit_simple(typed, cls, path)
    if kind_of(cls) in _OBJECT_KINDS or is_typed_dict(cls):
        return _fit_object(typed, stored, cls, path)
    if cls in (dict, abc.Mapping, abc.MutableMapping) and not tag_of(typed):
        return _fit_mapping(typed, stored, arguments or (Any, Any), path)
    if cls in (list, tuple, set, frozenset, deque, abc.Sequence, abc.Set) and tag_of(typed) in (None, *_COLLECTIONS):
        return _fit_collection(typed, stored, cls, arguments, path)
    return _fit_other(typed, cls, path)


def _class_for(typed: Tree, declared: Any, path: ValuePath) -> Any:
    """The value's own class, unless the schema calls for another."""
    tag = tag_of(typed)
    own: type = _COLLECTIONS.get(tag, object) if tag else type(typed)
    if tag == "opaque":
        raise SchemaMismatch(path, "This stands for a value that was not stored.")
    if tag in (*_OBJECT_KINDS, "enum") and "class" in typed:
        own = find_class(typed["class"])
    elif tag == "message":
        own = stock_classes().get(str(typed["v"].get("type")), stock_classes()["human"].__base__)
    is_open = declared is Any or not isinstance(declared, type) or getattr(declared, "_is_protocol", False)
    bases = (object,) if own is bool else own.__mro__[1:]
    return own if is_open or declared in bases else declared


def _fit_union(typed: Tree, stored: Tree, options: tuple[Any, ...], path: ValuePath) -> Any:
    own = _class_for(typed, Any, path)
    mismatches = []
    for option in sorted(options, key=lambda option: (option is not own, option is NoneType)):
        try:
            return _fit_changed(typed, stored, option, path)
        except SchemaMismatch as mismatch:
            mismatches.append(mismatch)
    # The option that got furthest is most likely the one that was meant.
    raise max(mismatches, key=lambda mismatch: len(mismatch.fault.path))


def _choose(typed: Tree, choices: tuple[Any, ...], path: ValuePath) -> Any:
    given = _content(typed)
    spellings = [encode(each.value if isinstance(each, Enum) else each, describes=True) for each in choices]
    for choice, spelling in zip(choices, spellings, strict=True):
        if repr(spelling) == repr(given):
            return choice
    raise SchemaMismatch(path, f"{given!r:.60} is not one of the choices. {did_you_mean(given, spellings)}")


def _fit_simple(typed: Tree, cls: type, path: ValuePath) -> Any:
    value = _fit_other(typed, object, path) if tag_of(typed) else typed
    if cls is float and type(value) is int:
        return float(value)
    if not isinstance(value, cls) or (type(value) is bool and cls is int):
        raise SchemaMismatch(path, f"This must be {_WANTED[cls]}.")
    return value


def _fit_mapping(typed: Tree, stored: Tree, hints: tuple[Any, ...], path: ValuePath) -> dict[Any, Any]:
    if type(typed) is not dict:
        raise SchemaMismatch(path, "This must be a JSON object.")
    before = _fields_in(stored)
    mapping = {}
    for name, item in typed.items():
        place = (*path, name)
        mapping[_fit_key(name, hints[0], place)] = fit(item, before.get(name, MISSING), hints[-1], place)
    return mapping


def _fit_key(name: str, hint: Any, path: ValuePath) -> Any:
    """JSON's keys are text. One that does not fit as text may spell a number, such as an enum's value."""
    try:
        return fit(name, MISSING, hint, path)
    except SchemaMismatch:
        with suppress(ValueError, RecursionError):
            if isinstance(number := json.loads(name), (int, float)):
                return fit(number, MISSING, hint, path)
        raise


def _fit_collection(typed: Tree, stored: Tree, cls: Any, hints: tuple[Any, ...], path: ValuePath) -> Any:
    given, before = _content(typed), _content(stored)
    if type(given) is not list:
        raise SchemaMismatch(path, "This must be a list.")
    if cls is not tuple or not hints or hints[-1] is Ellipsis:
        hints = (hints[0] if hints else Any,) * len(given)
    elif len(hints) != len(given):
        raise SchemaMismatch(path, f"This must have {len(hints)} items.")
    before = before if type(before) is list else []
    kept = set(map(repr, before))
    items = []
    for index, (item, hint) in enumerate(zip(given, hints, strict=True)):
        old = before[index] if index < len(before) else MISSING
        items.append(decode(item) if repr(item) in kept else _fit_changed(item, old, hint, (*path, index)))
    return _built(lambda: {abc.Sequence: list, abc.Set: set}.get(cls, cls)(items), path)


def _fit_object(typed: Tree, stored: Tree, cls: Any, path: ValuePath) -> Any:
    given, before, kind = _content(typed), _fields_in(stored), kind_of(cls)
    if is_root_model(cls) and not tag_of(typed):
        given = {"root": given}
    if type(given) is not dict:
        raise SchemaMismatch(path, f"This must be a JSON object with the fields of {cls.__name__}.")
    # A message's own validators convert its parts.
    hints = {} if kind == "message" else resolvable_hints(cls)
    aliases = {alias: name for name in hints for alias in _aliases_of(cls, name) if alias not in hints}
    given = {aliases.get(name, name): item for name, item in given.items()}
    allows_extra = is_typed_dict(cls) or getattr(cls, "model_config", {}).get("extra") == "allow"
    unknown = [name for name in given if name not in hints and name not in before]
    if unknown and hints and not allows_extra:
        raise SchemaMismatch(
            (*path, unknown[0]), f"{cls.__name__} has no such field. {did_you_mean(unknown[0], hints)}"
        )
    fields = {
        name: fit(item, before.get(name, MISSING), hints.get(name, Any), (*path, name)) for name, item in given.items()
    }
    if is_typed_dict(cls):
        return fields
    made = _built(lambda: _construct(cls, fields), path)
    if kind == "namedtuple" or not tag_of(typed):
        return made
    if getattr(made, "__pydantic_private__", None):
        made.__pydantic_private__.update(decode(typed.get("private", {})))
    # The constructor's validators may have changed fields that the person did not.
    left_alone = (name for name in before if name in given and repr(before[name]) == repr(given[name]))
    return fill(made, {name: fields[name] for name in left_alone if kind == "dataclass" or name in hints})


def _aliases_of(cls: Any, name: str) -> list[str]:
    """The other names under which a pydantic model takes a field."""
    alias = getattr(cls.model_fields.get(name), "validation_alias", None) if is_model(cls) else None
    return [each for each in getattr(alias, "choices", [alias]) if isinstance(each, str)]


def _construct(cls: Any, fields: dict[str, Any]) -> Any:
    if cls.__module__ == "langchain_core.messages.base" or (kind_of(cls) == "message" and "role" in fields):
        from langchain_core.messages import convert_to_messages

        if isinstance(message := convert_to_messages([fields])[0], cls):
            return message
        raise ValueError(f"This must be a {cls.__name__}.")
    if is_root_model(cls):
        return cls(**fields)
    if is_model(cls):
        return cls.model_validate(fields, by_name=True)
    if dataclasses.is_dataclass(cls):
        fields = {each.name: fields[each.name] for each in dataclasses.fields(cls) if each.init and each.name in fields}
    return cls(**fields)


def _fit_other(typed: Tree, cls: type, path: ValuePath) -> Any:
    """A library's type is read from its text. What is not known here is stored as it was typed."""
    scalar = scalar_for(cls)
    if scalar and scalar.tag == "secret":
        raise SchemaMismatch(
            path, "History keeps no secrets, so one cannot be typed into the state. Use the run's context."
        )
    if scalar and scalar.tag in ("decimal", "fraction") and type(typed) is float:
        # 1.1 means those digits, not the nearest binary fraction.
        typed = repr(typed)
    tree = {"$": scalar.tag, "v": _content(typed)} if scalar else typed
    try:
        return decode(tree)
    except HistoryError:
        raise SchemaMismatch(path, f"This cannot be read as a {tag_of(tree) or cls.__name__}.") from None


def _built(build: abc.Callable[[], Any], path: ValuePath) -> Any:
    try:
        return build()
    except Exception as error:
        raise mismatches_in(error, path)[0] from None


def _content(tree: Tree) -> Tree:
    return tree["v"] if tag_of(tree) else tree


def _fields_in(tree: Tree) -> dict[str, Tree]:
    content = _content(tree)
    return content if type(content) is dict else {}
