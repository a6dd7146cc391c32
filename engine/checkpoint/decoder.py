"""Turns tagged JSON back into values. The only functions that a tag can lead to are those named here."""

from __future__ import annotations

import re
from binascii import a2b_base64
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from ..errors import HistoryError
from . import objects
from .classes import find_class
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


def _pairs(tree: Tree) -> dict[Any, Any]:
    return dict(_decode(tree["v"]))


def _class_of(tree: Tree) -> Any:
    cls = find_class(tree["class"])
    if objects.kind_of(cls) != tree["$"]:
        raise HistoryError(f"History holds {tree['class']} as a {tree['$']}, and that class cannot be read as one.")
    return cls


def _message(tree: Tree) -> Any:
    return _model(tree) if "class" in tree else make_stock_message(_fields(tree["v"]))


def _model(tree: Tree) -> Any:
    private = _fields(tree.get("private", {}))
    return objects.make_model(_class_of(tree), _fields(tree["v"]), tree.get("unset", ()), private)


def _namedtuple(tree: Tree) -> Any:
    cls = _class_of(tree)
    fields = {**cls._field_defaults, **_fields(tree["v"])}
    return tuple.__new__(cls, [fields[name] for name in cls._fields])


def _with_attributes(make: Callable[[type, Any], Any]) -> Callable[[Tree], Any]:
    return lambda tree: objects.fill(make(_class_of(tree), _decode(tree["v"])), _fields(tree.get("attributes", {})))


def _array(tree: Tree) -> Any:
    import numpy
    from numpy.lib.format import descr_to_dtype

    to_dtype: Callable[[Any], Any] = descr_to_dtype
    dtype = to_dtype(_decode(tree["dtype"]))
    # Bytes must never be taken for pointers to objects.
    if dtype.hasobject:
        array = numpy.fromiter(_decode(tree["v"]), dtype).reshape(tree["shape"])
    else:
        array = numpy.ndarray(tree["shape"], dtype, bytearray(a2b_base64(tree["v"])))
    return array if tree["$"] == "ndarray" else array[()]


def _opaque(tree: Tree) -> Any:
    raise HistoryError(f"The state held {tree['v']} here, which was not stored, so a run cannot start from it.")


_READERS: dict[str, Callable[[Tree], Any]] = {
    "message": _message,
    "model": _model,
    "dataclass": lambda tree: objects.make_dataclass(_class_of(tree), _fields(tree["v"])),
    "enum": lambda tree: objects.find_member(_class_of(tree), tree.get("name"), lambda: _decode(tree["v"])),
    "namedtuple": _namedtuple,
    "exception": _with_attributes(objects.make_exception),
    "subclass": _with_attributes(objects.make_subclass),
    "ndarray": _array,
    "numpy": _array,
    "opaque": _opaque,
    "int": lambda tree: int(tree["v"], 16),
    "float": lambda tree: float(tree["v"]),
    "bytes": lambda tree: a2b_base64(tree["v"]),
    "bytearray": lambda tree: bytearray(a2b_base64(tree["v"])),
    "tuple": lambda tree: tuple(_decode(tree["v"])),
    "set": lambda tree: set(_decode(tree["v"])),
    "frozenset": lambda tree: frozenset(_decode(tree["v"])),
    "deque": lambda tree: deque(_decode(tree["v"]), tree.get("maxlen")),
    "dict": _pairs,
    "OrderedDict": lambda tree: OrderedDict(_pairs(tree)),
    "Counter": lambda tree: Counter(_pairs(tree)),
    "defaultdict": lambda tree: defaultdict(tree["factory"] and objects.FACTORIES[tree["factory"]], _pairs(tree)),
    "namespace": lambda tree: SimpleNamespace(**_fields(tree["v"])),
    "pattern": lambda tree: re.compile(_decode(tree["v"]), tree["flags"]),
}
