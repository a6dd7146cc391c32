"""Turns values into tagged JSON.

What JSON holds exactly stands for itself. Anything else is `{"$": tag, "v": payload}`, with `"class"` where the
value belongs to a class of the user's. `decoder` is the inverse.
"""

from __future__ import annotations

import re
from binascii import b2a_base64
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from copy import copy
from enum import Enum, Flag
from math import isfinite
from types import SimpleNamespace
from typing import Any

from ..constants import MISSING
from ..errors import UnstorableValueError
from .classes import remember
from .messages import defaults_of, is_stock_message, stock_classes
from .objects import FACTORIES, base_of, built_in_errors, kind_of, make_exception, per_class, slots_of
from .records import Tree
from .scalars import scalar_for
from .size import CONTAINER, ITEM, LARGEST, TooLarge, size_of
from .watch import BlindWatch, Watch

DEEPEST_NESTING = 100
_LONG_LIST = 8
_PLAIN_INTS = range(-(2**63), 2**63)
_SIZE_OF_EACH = {bytes: 1, bytearray: 1} | dict.fromkeys([list, tuple, dict, set, frozenset, deque], ITEM)


class _TooDeep(Exception):
    """Unwinds a whole value. Carrying on beside a circle would take time that doubles with each level."""


class Encoder:
    """Encodes a value and, if it `watches`, shows each of its mutable parts to `watch`."""

    _is_trial = False

    def __init__(self, *, describes: bool = False, is_bounded: bool = False, watches: bool = False) -> None:
        self.watch = Watch() if watches else BlindWatch()
        self.describes = describes
        """Whether to store a description of what cannot be stored, or should not be, in place of refusing it."""
        self._is_bounded, self._size = is_bounded or describes, 0

    def encode(self, value: Any) -> Tree:
        self._size = 0
        try:
            tree = self._encode(value, 0)
        except _TooDeep:
            return self._refuse(f"a {_type_name(value)} that holds itself, or is over {DEEPEST_NESTING} levels deep")
        if self._is_bounded:
            size_of(tree)
        return tree

    def _encode(self, value: Any, depth: int) -> Tree:
        if is_plain(value):
            return value
        if depth > DEEPEST_NESTING:
            raise _TooDeep
        cls: Any = type(value)
        if self._is_bounded:
            # No more than its true size, and known before any time or memory has gone on it.
            self._size += CONTAINER + _SIZE_OF_EACH[cls] * len(value) if cls in _SIZE_OF_EACH else CONTAINER
            if self._size > LARGEST:
                raise TooLarge
        return (_BUILT_IN_RULES.get(cls) or _rule_for(cls))(self, value, depth + 1)

    def _items(self, items: Iterable[Any], depth: int) -> list[Tree]:
        return [item if type(item) is str else self._encode(item, depth) for item in items]

    def _fields(self, fields: dict[str, Any], depth: int) -> dict[str, Tree]:
        return {
            name: value if type(value) is str or is_plain(value) else self._encode(value, depth)
            for name, value in fields.items()
        }

    def _storable_fields(self, fields: Iterable[tuple[str, Any]], depth: int) -> dict[str, Tree]:
        """Leaves out what cannot be stored. It is for side attributes, where clients, locks and parents are kept."""
        if self._is_trial:
            return self._fields(dict(fields), depth)
        trial, stored = copy(self), {}
        trial._is_trial = True
        for name, value in fields:
            with suppress(UnstorableValueError, _TooDeep):
                stored[name] = trial._encode(value, depth)
        return stored

    def _refuse(self, what: str) -> Tree:
        if self.describes and not self._is_trial:
            return {"$": "opaque", "v": what}
        raise UnstorableValueError(what)

    def _unknown(self, value: Any, depth: int) -> Tree:
        # The type alone: a client's repr may hold its key.
        return self._refuse(f"a {_type_name(value)}")

    def _list(self, value: list[Any], depth: int) -> Tree:
        self.watch.add_container(value)
        return value.copy() if len(value) > _LONG_LIST and are_plain(value) else self._items(value, depth)

    def _dict(self, value: dict[Any, Any], depth: int) -> Tree:
        if not is_json_object(value):
            return self._pairs(value, depth)
        self.watch.add_json_object(value)
        return self._fields(value, depth)

    def _pairs(self, value: dict[Any, Any], depth: int) -> Tree:
        self.watch.add_dict(value)
        return {"$": type(value).__name__, "v": [self._items(pair, depth) for pair in value.items()]}

    def _defaultdict(self, value: defaultdict[Any, Any], depth: int) -> Tree:
        factory: Any = value.default_factory
        if factory is not None and factory not in FACTORIES.values():
            return self._refuse("a defaultdict whose factory is not a built-in type")
        return {**self._pairs(value, depth), "factory": factory and factory.__name__}

    def _deque(self, value: deque[Any], depth: int) -> Tree:
        self.watch.add_collection(value)
        tree = {"$": "deque", "v": self._items(value, depth)}
        return tree if value.maxlen is None else {**tree, "maxlen": value.maxlen}

    def _set(self, value: set[Any], depth: int) -> Tree:
        self.watch.add_collection(value)
        # Sorted, because a set's own order differs from one process to the next.
        return {"$": type(value).__name__, "v": sorted(self._items(value, depth), key=repr)}

    def _bytearray(self, value: bytearray, depth: int) -> Tree:
        content = bytes(value)
        self.watch.probes.append(lambda: value == content)
        return {"$": "bytearray", "v": _base64(content)}

    def _scalar(self, value: Any, depth: int) -> Tree:
        scalar = scalar_for(type(value))
        assert scalar is not None
        if scalar.tag == "secret" and self.describes:
            return self._refuse("a secret")
        return {"$": scalar.tag, "v": scalar.write(value)}

    def _enum(self, value: Enum, depth: int) -> Tree:
        if not isinstance(value, Flag) and value.name not in type(value).__members__:
            return self._refuse(f"a {_type_name(value)} that is not one of that enum's members")
        # The name is enough to find it, so its value need not be storable.
        return _instance("enum", value, encode(value.value, describes=True), name=value.name)

    def _attributes(self, value: Any) -> dict[str, Any]:
        cls: Any = type(value)
        attributes = {}
        if slots := slots_of(cls):
            held = {name: getattr(value, name, MISSING) for name in slots}
            self.watch.add_slots(value, held)
            attributes = {name: item for name, item in held.items() if item is not MISSING}
        if cls.__dictoffset__:
            self.watch.add_attributes(value)
            attributes.update(vars(value))
        # `Box[int](...)` leaves its alias on the object.
        attributes.pop("__orig_class__", None)
        return attributes

    def _exception(self, value: BaseException, depth: int) -> Tree:
        cls = type(value)
        attributes = self._storable_fields(self._attributes(value).items(), depth)
        try:
            arguments = built_in_errors(cls)[0].__reduce__(value)[1]
            make_exception(cls, arguments)
        except TypeError:
            # Only its own code can make one, as with pydantic's ValidationError. Its base and its text are kept.
            return self._exception(built_in_errors(cls)[0](str(value)), depth)
        return _instance("exception", value, self._items(arguments, depth), attributes=attributes)

    def _subclass(self, value: Any, depth: int) -> Tree:
        if isinstance(value, dict):
            self.watch.add_dict(value)
        elif isinstance(value, (list, set, deque)):
            self.watch.add_collection(value)
        content = self._encode(_as_its_base(value), depth)
        return _instance("subclass", value, content, attributes=self._fields(self._attributes(value), depth))

    def _model(self, value: Any, depth: int) -> Tree:
        cls: Any = type(value)
        declared, given = cls.model_fields, value.__pydantic_fields_set__
        extra, private = value.__pydantic_extra__, value.__pydantic_private__
        self.watch.add_attributes(value)
        self.watch.add_collection(given)
        for mapping in (extra, private):
            if mapping is not None:
                self.watch.add_dict(mapping)
        fields = {name: item for name, item in vars(value).items() if name in declared}
        return _instance(
            str(kind_of(cls)),
            value,
            self._fields({**fields, **extra} if extra else fields, depth),
            unset=[name for name in fields if name not in given],
            private=private and self._storable_fields(dict.items(private), depth),
        )

    def _stock_message(self, value: Any, depth: int) -> Tree:
        cls: Any = type(value)
        defaults, fields, extra = defaults_of(cls), value.__dict__, value.__pydantic_extra__
        if stock_classes().get(fields["type"]) is not cls:
            return self._model(value, depth)
        stored: dict[str, Tree] = {"type": fields["type"]}
        empties, only_text = [] if extra else [extra], True
        for name, item in fields.items():
            if type(item) is str or item is None:
                if item != defaults.get(name, MISSING):
                    stored[name] = item
            elif type(item) is type(defaults.get(name)) and not item:
                empties.append(item)
            else:
                stored[name] = self._encode(item, depth)
                only_text = False
        self.watch.add_message(fields, empties, only_text=only_text)
        if extra:
            self.watch.add_dict(extra)
            stored.update(self._fields(extra, depth))
        return {"$": "message", "v": stored}

    def _array(self, value: Any, depth: int) -> Tree:
        from numpy.lib.format import dtype_to_descr

        describe: Callable[[Any], Any] = dtype_to_descr
        dtype, shape = value.dtype, value.shape
        if dtype.hasobject and dtype.kind != "O":
            return self._refuse(f"a numpy array of {dtype}")
        if self._is_bounded and value.nbytes > LARGEST:
            raise TooLarge
        # The copy keeps an array's objects alive, so that no other can turn up at the same address.
        then = value.copy()
        self.watch.probes.append(lambda: (value.dtype, value.shape) == (dtype, shape) and _same_bytes(value, then))
        return {
            "$": "ndarray" if type(value).__name__ == "ndarray" else "numpy",
            "v": self._items(value.flat, depth) if dtype.hasobject else _base64(value.tobytes()),
            "dtype": self._encode(describe(dtype), depth),
            "shape": list(shape),
        }


def encode(value: Any, *, describes: bool = False) -> Tree:
    try:
        return value if is_plain(value) else Encoder(describes=describes).encode(value)
    except TooLarge as error:
        return {"$": "opaque", "v": f"a {_type_name(value)} of {error}"}


def is_plain(value: Any) -> bool:
    """Whether a value is immutable and stands for itself."""
    cls = type(value)
    if cls is str or value is None or cls is bool:
        return True
    return value in _PLAIN_INTS if cls is int else cls is float and isfinite(value)


def are_plain(items: list[Any]) -> bool:
    """Whether these are plain values of one class, as in an embedding. It takes a few passes in C."""
    classes = set(map(type, items))
    if classes == {float}:
        return all(map(isfinite, items))
    return is_plain(min(items)) and is_plain(max(items)) if classes == {int} else classes == {str}


def is_json_object(value: dict[Any, Any]) -> bool:
    return "$" not in value and _ONLY_TEXT.issuperset(map(type, value))


def _instance(tag: str, value: Any, payload: Tree, **more: Tree) -> dict[str, Tree]:
    tree = {"$": tag, "class": remember(type(value)), "v": payload}
    return tree | {name: each for name, each in more.items() if each} if more else tree


def _as_its_base(value: Any) -> Any:
    base = base_of(type(value))
    if base is defaultdict:
        return defaultdict(value.default_factory, value)
    if base is deque:
        return deque(value, value.maxlen)
    return str.__str__(value) if base is str else base(value)


def _same_bytes(array: Any, other: Any) -> bool:
    return bool(array.tobytes() == other.tobytes())


def _base64(content: bytes) -> str:
    return b2a_base64(content, newline=False).decode("ascii")


def _type_name(value: Any) -> str:
    return f"{type(value).__module__}.{type(value).__qualname__}".removeprefix("builtins.")


_Rule = Callable[[Encoder, Any, int], Tree]
_ONLY_TEXT = frozenset([str])
_BUILT_IN_RULES: dict[type, _Rule] = {
    int: lambda _, value, depth: {"$": "int", "v": hex(value)},
    float: lambda _, value, depth: {"$": "float", "v": repr(value)},
    bytes: lambda _, value, depth: {"$": "bytes", "v": _base64(value)},
    tuple: lambda self, value, depth: {"$": "tuple", "v": self._items(value, depth)},
    SimpleNamespace: lambda self, value, depth: {"$": "namespace", "v": self._fields(self._attributes(value), depth)},
    re.Pattern: lambda _, value, depth: {"$": "pattern", "v": encode(value.pattern), "flags": value.flags},
    list: Encoder._list,
    dict: Encoder._dict,
    OrderedDict: Encoder._pairs,
    Counter: Encoder._pairs,
    defaultdict: Encoder._defaultdict,
    deque: Encoder._deque,
    set: Encoder._set,
    frozenset: Encoder._set,
    bytearray: Encoder._bytearray,
}
_RULES_BY_KIND: dict[str | None, _Rule] = {
    "dataclass": lambda self, value, depth: _instance("dataclass", value, self._fields(self._attributes(value), depth)),
    "namedtuple": lambda self, value, depth: _instance("namedtuple", value, self._fields(value._asdict(), depth)),
    "enum": Encoder._enum,
    "message": Encoder._model,
    "model": Encoder._model,
    "exception": Encoder._exception,
    "subclass": Encoder._subclass,
    None: Encoder._unknown,
}


@per_class
def _rule_for(cls: type) -> _Rule:
    if scalar_for(cls):
        return Encoder._scalar
    if cls.__module__ == "numpy" and (cls.__name__ == "ndarray" or any(b.__name__ == "generic" for b in cls.__mro__)):
        return Encoder._array
    return Encoder._stock_message if is_stock_message(cls) else _RULES_BY_KIND[kind_of(cls)]
