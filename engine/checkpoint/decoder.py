"""Turns tagged JSON back into values. Objects are filled in directly: no constructor that a file names is called."""

from __future__ import annotations

import dataclasses
import re
from binascii import a2b_base64
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable
from enum import Enum
from typing import Any

from ..errors import HistoryError
from .classes import find_class
from .encoder import BUILT_IN_BASES, DEFAULT_FACTORIES
from .messages import is_message_class, restore_message, stock_classes
from .records import Tree
from .scalars import BY_TAG


def decode(tree: Tree) -> Any:
    cls = type(tree)
    if cls is list:
        return [item if type(item) is str else decode(item) for item in tree]
    if cls is not dict:
        return tree
    if "$" not in tree:
        return _fields(tree)
    tag = tree["$"]
    try:
        return _READERS[tag](tree) if tag in _READERS else BY_TAG[tag].restore(tree["v"])
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError, re.error) as error:
        raise HistoryError(f"A stored {tag!r} value cannot be read: {error!r}") from error


def _fields(tree: dict[str, Tree]) -> dict[str, Any]:
    return {name: value if type(value) is str else decode(value) for name, value in tree.items()}


def _pairs(tree: Tree) -> dict[Any, Any]:
    return dict(decode(tree["v"]))


def _class_of(tree: Tree, fits: Callable[[type], bool]) -> Any:
    cls = find_class(tree["class"])
    if not fits(cls):
        raise HistoryError(f"History holds {tree['class']} as a {tree['$']}, which that class is not.")
    return cls


def _message(tree: Tree) -> Any:
    cls = _class_of(tree, is_message_class) if "class" in tree else stock_classes()[tree["v"]["type"]]
    return restore_message(cls, _fields(tree["v"]))


def _dataclass(tree: Tree) -> Any:
    cls = _class_of(tree, dataclasses.is_dataclass)
    instance, stored = object.__new__(cls), _fields(tree["v"])
    for field in dataclasses.fields(cls):
        # The class may have gained fields since.
        if field.name not in stored and field.default_factory is not dataclasses.MISSING:
            stored[field.name] = field.default_factory()
    slots = {field.name for field in dataclasses.fields(cls)}
    for name, value in stored.items():
        if name in slots:
            object.__setattr__(instance, name, value)
        elif hasattr(instance, "__dict__"):
            vars(instance)[name] = value
    return instance


def _model(tree: Tree) -> Any:
    cls = _class_of(tree, lambda cls: hasattr(cls, "__pydantic_root_model__"))
    instance, stored = object.__new__(cls), _fields(tree["v"])
    given = set(stored).difference(tree.get("unset", ()))
    fields: dict[str, Any] = {}
    for name, field in cls.model_fields.items():
        if name in stored:
            fields[name] = stored.pop(name)
        elif not field.is_required():
            fields[name] = field.get_default(call_default_factory=True, validated_data=fields)
    object.__setattr__(instance, "__dict__", fields)
    object.__setattr__(instance, "__pydantic_fields_set__", given)
    object.__setattr__(instance, "__pydantic_extra__", stored if cls.model_config.get("extra") == "allow" else None)
    object.__setattr__(instance, "__pydantic_private__", None)
    if cls.__private_attributes__:
        private = _fields(tree.get("private", {}))
        if cls.__private_attributes__.keys() - private.keys():
            instance.model_post_init(None)
        object.__setattr__(instance, "__pydantic_private__", {**(instance.__pydantic_private__ or {}), **private})
    return instance


def _enum(tree: Tree) -> Any:
    return _class_of(tree, lambda cls: issubclass(cls, Enum))(decode(tree["v"]))


def _namedtuple(tree: Tree) -> Any:
    cls = _class_of(tree, lambda cls: issubclass(cls, tuple) and hasattr(cls, "_fields"))
    fields = {**cls._field_defaults, **_fields(tree["v"])}
    return tuple.__new__(cls, [fields[name] for name in cls._fields])


def _exception(tree: Tree) -> Any:
    cls = _class_of(tree, lambda cls: issubclass(cls, BaseException))
    built_in = next(base for base in cls.__mro__ if base.__module__ == "builtins")
    error = built_in.__new__(cls)
    error.args = tuple(decode(tree["v"]))
    return error


def _subclass(tree: Tree) -> Any:
    content = decode(tree["v"])
    base: Any = type(content)
    cls = _class_of(tree, lambda cls: base in BUILT_IN_BASES and issubclass(cls, base))
    instance = base.__new__(cls, content)
    if base in (list, dict, set):
        base.__init__(instance, content)
    if "attributes" in tree:
        vars(instance).update(decode(tree["attributes"]))
    return instance


def _array(tree: Tree) -> Any:
    import numpy
    from numpy.lib.format import descr_to_dtype

    to_dtype: Callable[[Any], Any] = descr_to_dtype
    dtype = to_dtype(decode(tree["dtype"]))
    if dtype.hasobject:
        flat = numpy.fromiter(decode(tree["v"]), dtype)
    else:
        flat = numpy.frombuffer(a2b_base64(tree["v"]), dtype).copy()
    return flat.reshape(tree["shape"]) if tree["$"] == "ndarray" else flat[0]


def _opaque(tree: Tree) -> Any:
    raise HistoryError(f"The state held {tree['v']} here, which was not stored, so a run cannot start from it.")


_READERS: dict[str, Callable[[Tree], Any]] = {
    "message": _message,
    "dataclass": _dataclass,
    "model": _model,
    "enum": _enum,
    "namedtuple": _namedtuple,
    "exception": _exception,
    "subclass": _subclass,
    "ndarray": _array,
    "numpy": _array,
    "opaque": _opaque,
    "int": lambda tree: int(tree["v"], 16),
    "float": lambda tree: float(tree["v"]),
    "bytes": lambda tree: a2b_base64(tree["v"]),
    "bytearray": lambda tree: bytearray(a2b_base64(tree["v"])),
    "tuple": lambda tree: tuple(decode(tree["v"])),
    "set": lambda tree: set(decode(tree["v"])),
    "frozenset": lambda tree: frozenset(decode(tree["v"])),
    "deque": lambda tree: deque(decode(tree["v"]), tree.get("maxlen")),
    "dict": _pairs,
    "OrderedDict": lambda tree: OrderedDict(_pairs(tree)),
    "Counter": lambda tree: Counter(_pairs(tree)),
    "defaultdict": lambda tree: defaultdict(DEFAULT_FACTORIES.get(tree["factory"]), _pairs(tree)),
    "pattern": lambda tree: re.compile(decode(tree["v"]), tree["flags"]),
}
