"""Turns tagged JSON back into values. The only functions that a tag can lead to are those named here."""

from __future__ import annotations

import re
from binascii import a2b_base64
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable
from enum import Flag
from types import SimpleNamespace
from typing import Any

from ..errors import HistoryError
from . import objects
from .classes import find_class
from .encoder import encode
from .messages import make_stock_message
from .records import Tree
from .scalars import BY_TAG

_CONTAINERS = (dict, list)
_FAULTS = (ArithmeticError, AttributeError, ImportError, LookupError, RecursionError, TypeError, ValueError, re.error)


def decode(tree: Tree) -> Any:
    try:
        return _decode(tree)
    except _FAULTS as error:
        raise HistoryError(f"A stored value cannot be read: {error!r}.") from error


def _decode(tree: Tree) -> Any:
    cls = type(tree)
    if cls is list:
        return [_decode(item) if type(item) in _CONTAINERS else item for item in tree]
    if cls is not dict:
        return tree
    if "$" not in tree:
        return _fields(tree)
    tag = tree["$"]
    if tag in _READERS:
        return _READERS[tag](tree)
    if tag in BY_TAG:
        return BY_TAG[tag].restore(tree["v"])
    raise HistoryError(f"History holds a value tagged {tag!r}, which this Stepgraph does not know.")


def _fields(tree: dict[str, Tree]) -> dict[str, Any]:
    fields = tree.copy()
    for name, value in tree.items():
        if type(value) in _CONTAINERS:
            fields[name] = _decode(value)
    return fields


def _items(tree: Tree) -> list[Any]:
    # It is the JSON that is iterated. A decoded value could be an object whose `__iter__` would then run.
    return [_decode(item) for item in tree["v"]]


def _pairs(tree: Tree) -> dict[Any, Any]:
    return {_decode(key): _decode(value) for key, value in tree["v"]}


def _exactly(tree: Tree, *classes: type) -> Any:
    if type(value := _decode(tree)) not in classes:
        raise TypeError(f"a {type(value).__name__} is out of place")
    return value


def _class_of(tree: Tree) -> Any:
    cls = find_class(tree["class"])
    if objects.kind_of(cls) != tree["$"]:
        raise HistoryError(f"History holds {tree['class']} as a {tree['$']}, and that class cannot be read as one.")
    return cls


def _message(tree: Tree) -> Any:
    return _model(tree) if "class" in tree else make_stock_message(_fields(tree["v"]))


def _dataclass(tree: Tree) -> Any:
    return _dumped(tree) if "dumped" in tree else objects.make_dataclass(_class_of(tree), _fields(tree["v"]))


def _dumped(tree: Tree) -> Any:
    from .dumped import from_dump

    return from_dump(find_class(tree["class"]), _fields(tree["v"]))


def _model(tree: Tree) -> Any:
    if "dumped" in tree:
        return _dumped(tree)
    private = _fields(tree.get("private", {}))
    return objects.make_model(_class_of(tree), _fields(tree["v"]), tree.get("unset", ()), private)


def _namedtuple(tree: Tree) -> Any:
    cls = _class_of(tree)
    fields = {**cls._field_defaults, **_fields(tree["v"])}
    return tuple.__new__(cls, [fields[name] for name in cls._fields])


def _enum(tree: Tree) -> Any:
    """By name, which outlasts renumbering, or else by value, which outlasts renaming."""
    cls, name = _class_of(tree), tree.get("name")
    if name in cls._member_map_:
        return cls._member_map_[name]
    if issubclass(cls, Flag):
        return objects.combine_flags(cls, _exactly(tree["v"], int))
    for member in cls._member_map_.values():
        if encode(member._value_, describes=True) == tree["v"]:
            return member
    raise HistoryError(f"History holds {cls.__qualname__}.{name}, which that enum no longer has. Bring it back.")


def _with_attributes(instance: Any, tree: Tree) -> Any:
    return objects.fill(instance, _fields(tree.get("attributes", {})))


def _description(tree: Tree) -> Any:
    """A dtype's description holds only lists, tuples and plain values."""
    if type(tree) is dict:
        return tuple(map(_description, tree["v"]))
    return list(map(_description, tree)) if type(tree) is list else tree


def _array(tree: Tree) -> Any:
    import numpy
    from numpy.lib.format import descr_to_dtype

    to_dtype: Callable[[Any], Any] = descr_to_dtype
    dtype = to_dtype(_description(tree["dtype"]))
    # numpy would work out a length of -1 by division, and crash where an item has no size.
    if min(tree["shape"], default=0) < 0:
        raise ValueError("an array has a negative length")
    # Bytes must never be taken for pointers to objects.
    if dtype.hasobject:
        array = numpy.fromiter(_items(tree), object).reshape(tree["shape"])
    else:
        array = numpy.ndarray(tree["shape"], dtype, bytearray(a2b_base64(tree["v"])))
    return array if tree["$"] == "ndarray" else array[()]


def _opaque(tree: Tree) -> Any:
    raise HistoryError(f"It held {tree['v']}, which was not stored. Start from a step before that was made.")


_READERS: dict[str, Callable[[Tree], Any]] = {
    "message": _message,
    "model": _model,
    "dataclass": _dataclass,
    "enum": _enum,
    "namedtuple": _namedtuple,
    "exception": lambda tree: _with_attributes(objects.make_exception(_class_of(tree), _items(tree)), tree),
    "subclass": lambda tree: _with_attributes(objects.make_subclass(_class_of(tree), _decode(tree["v"])), tree),
    "ndarray": _array,
    "numpy": _array,
    "opaque": _opaque,
    "int": lambda tree: int(tree["v"], 16),
    "float": lambda tree: float(tree["v"]),
    "bytes": lambda tree: a2b_base64(tree["v"]),
    "bytearray": lambda tree: bytearray(a2b_base64(tree["v"])),
    "tuple": lambda tree: tuple(_items(tree)),
    "set": lambda tree: set(_items(tree)),
    "frozenset": lambda tree: frozenset(_items(tree)),
    "deque": lambda tree: deque(_items(tree), tree.get("maxlen")),
    "dict": _pairs,
    "OrderedDict": lambda tree: OrderedDict(_pairs(tree)),
    "Counter": lambda tree: Counter(_pairs(tree)),
    "defaultdict": lambda tree: defaultdict(tree["factory"] and objects.FACTORIES[tree["factory"]], _pairs(tree)),
    "namespace": lambda tree: SimpleNamespace(**_fields(tree["v"])),
    "pattern": lambda tree: re.compile(_exactly(tree["v"], str, bytes), tree["flags"]),
}
