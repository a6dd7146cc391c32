"""Turns values into tagged JSON.

What JSON holds exactly stands for itself. Anything else is `{"$": tag, "v": payload}`, with `"class"` where the
value belongs to a class of the user's. `decoder` is the inverse.
"""

from __future__ import annotations

import dataclasses
import re
from binascii import b2a_base64
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from enum import Enum
from math import isfinite
from typing import Any
from weakref import WeakKeyDictionary

from ..constants import MISSING
from ..errors import UnstorableValueError
from .classes import remember
from .messages import defaults_of, is_message_class, stock_classes
from .records import Tree
from .scalars import scalar_for
from .watch import Watch

DEEPEST_NESTING = 100
BUILT_IN_BASES = (str, int, float, bytes, list, dict, tuple, set, frozenset)
DEFAULT_FACTORIES = {factory.__name__: factory for factory in (*BUILT_IN_BASES, bool, Counter, deque)}
_LARGEST_PLAIN_INT = 2**63


class Encoder:
    """Encodes a value, and shows each of its mutable parts to `watch`."""

    __slots__ = ("describes", "watch")

    def __init__(self, *, describes: bool = False) -> None:
        self.watch = Watch()
        self.describes = describes
        """Whether to store a description of what cannot be stored, or should not be, in place of refusing it."""

    def encode(self, value: Any, depth: int = 0) -> Tree:
        cls = type(value)
        if cls is str or value is None or cls is bool:
            return value
        if cls is int:
            return value if -_LARGEST_PLAIN_INT <= value < _LARGEST_PLAIN_INT else {"$": "int", "v": hex(value)}
        if cls is float:
            return value if isfinite(value) else {"$": "float", "v": repr(value)}
        if depth > DEEPEST_NESTING:
            raise UnstorableValueError(f"a {cls.__name__} that holds itself, or is over {DEEPEST_NESTING} levels deep")
        rule = _BUILT_IN_RULES.get(cls) or _found_rules.get(cls) or _found_rules.setdefault(cls, _rule_for(cls))
        return rule(self, value, depth + 1)

    def _items(self, items: Iterable[Any], depth: int) -> list[Tree]:
        return [item if type(item) is str else self.encode(item, depth) for item in items]

    def _fields(self, fields: dict[str, Any], depth: int) -> dict[str, Tree]:
        return {name: value if type(value) is str else self.encode(value, depth) for name, value in fields.items()}

    def _list(self, value: list[Any], depth: int) -> Tree:
        self.watch.add_collection(value)
        return self._items(value, depth)

    def _dict(self, value: dict[Any, Any], depth: int) -> Tree:
        if not is_json_object(value):
            return self._pairs(value, depth)
        self.watch.add_dict(value)
        return self._fields(value, depth)

    def _pairs(self, value: dict[Any, Any], depth: int) -> Tree:
        self.watch.add_dict(value)
        return {"$": type(value).__name__, "v": [self._items(pair, depth) for pair in value.items()]}

    def _defaultdict(self, value: defaultdict[Any, Any], depth: int) -> Tree:
        factory: Any = value.default_factory
        if factory is not None and factory not in DEFAULT_FACTORIES.values():
            return self._refuse(value, depth, "a defaultdict whose factory is not a built-in type")
        return {**self._pairs(value, depth), "factory": factory and factory.__name__}

    def _collection(self, value: Any, depth: int) -> Tree:
        if isinstance(value, (set, deque)):
            self.watch.add_collection(value)
        tree = {"$": type(value).__name__, "v": self._items(value, depth)}
        return tree if getattr(value, "maxlen", None) is None else {**tree, "maxlen": value.maxlen}

    def _bytes(self, value: bytes | bytearray, depth: int) -> Tree:
        if isinstance(value, bytearray):
            self.watch.probes.append(lambda then=bytes(value): value == then)  # type: ignore[misc]
        return {"$": type(value).__name__, "v": _base64(value)}

    def _pattern(self, value: re.Pattern[Any], depth: int) -> Tree:
        return {"$": "pattern", "v": self.encode(value.pattern, depth), "flags": value.flags}

    def _scalar(self, value: Any, depth: int) -> Tree:
        scalar = scalar_for(type(value))
        assert scalar is not None
        if scalar.tag == "secret" and self.describes:
            return {"$": "opaque", "v": "a secret"}
        return {"$": scalar.tag, "v": scalar.write(value)}

    def _enum(self, value: Enum, depth: int) -> Tree:
        return _instance("enum", value, self.encode(value.value, depth), name=value.name)

    def _namedtuple(self, value: Any, depth: int) -> Tree:
        return _instance("namedtuple", value, self._fields(value._asdict(), depth))

    def _exception(self, value: BaseException, depth: int) -> Tree:
        return _instance("exception", value, self._items(value.args, depth))

    def _dataclass(self, value: Any, depth: int) -> Tree:
        attributes = getattr(value, "__dict__", {})
        if hasattr(value, "__dict__"):
            self.watch.add_object(value)
        names = (each.name for each in dataclasses.fields(value) if each.name not in attributes)
        slots = {name: getattr(value, name) for name in names if hasattr(value, name)}
        if slots:
            self.watch.probes.append(lambda: all(getattr(value, name, MISSING) is slots[name] for name in slots))
        return _instance("dataclass", value, self._fields({**slots, **attributes}, depth))

    def _model(self, value: Any, depth: int) -> Tree:
        self.watch.add_object(value)
        declared, extra, private = type(value).model_fields, value.__pydantic_extra__, value.__pydantic_private__
        fields = {name: item for name, item in vars(value).items() if name in declared}
        if extra is not None:
            self.watch.add_dict(extra)
        tree = _instance("model", value, self._fields({**fields, **(extra or {})}, depth))
        if unset := [name for name in fields if name not in value.model_fields_set]:
            tree["unset"] = unset
        if private:
            self.watch.add_dict(private)
            tree["private"] = {}
            for name, item in private.items():
                # A private client or lock is made again by the model's own `model_post_init`.
                with suppress(UnstorableValueError):
                    tree["private"][name] = self.encode(item, depth)
        return tree

    def _message(self, value: Any, depth: int) -> Tree:
        cls: Any = type(value)
        extra = value.__pydantic_extra__
        defaults = defaults_of(cls)
        stored: dict[str, Tree] = {"type": value.type}
        copy = vars(value).copy()
        only_text = True
        for name, item in copy.items():
            default = defaults.get(name, MISSING)
            if type(item) is str or item is None:
                if item != default:
                    stored[name] = item
            elif type(item) is type(default) and not item:
                copy[name] = default
            else:
                stored[name] = self.encode(item, depth)
                only_text = False
        if only_text:
            self.watch.add_text_object(value, copy)
        else:
            self.watch.add_object(value)
            self.watch.empties += [item for name, item in vars(value).items() if name not in stored]
        if extra is not None:
            self.watch.add_dict(extra)
            if extra:
                stored.update(self._fields(extra, depth))
        if stock_classes().get(value.type) is cls:
            return {"$": "message", "v": stored}
        return _instance("message", value, stored)

    def _array(self, value: Any, depth: int) -> Tree:
        from numpy.lib.format import dtype_to_descr

        describe: Callable[[Any], Any] = dtype_to_descr
        shape, content = value.shape, value.tobytes()
        self.watch.probes.append(lambda: value.shape == shape and value.tobytes() == content)
        return {
            "$": "ndarray" if type(value).__name__ == "ndarray" else "numpy",
            "v": self._items(value.flat, depth) if value.dtype.hasobject else _base64(content),
            "dtype": self.encode(describe(value.dtype), depth),
            "shape": list(shape),
        }

    def _subclass(self, value: Any, depth: int) -> Tree:
        base = next(base for base in BUILT_IN_BASES if isinstance(value, base))
        if base is dict:
            self.watch.add_dict(value)
        elif base in (list, set):
            self.watch.add_collection(value)
        tree = _instance("subclass", value, self.encode(str.__str__(value) if base is str else base(value), depth))
        if attributes := getattr(value, "__dict__", None):
            tree["attributes"] = self._dict(attributes, depth)
        return tree

    def _refuse(self, value: Any, depth: int, what: str | None = None) -> Tree:
        what = what or f"a {type(value).__module__}.{type(value).__qualname__}".replace("builtins.", "")
        if self.describes:
            # The type alone: a client's repr may hold its key.
            return {"$": "opaque", "v": what}
        raise UnstorableValueError(what)


def encode(value: Any, *, describes: bool = False) -> Tree:
    return Encoder(describes=describes).encode(value)


def is_json_object(value: dict[Any, Any]) -> bool:
    return "$" not in value and _ONLY_TEXT.issuperset(map(type, value))


def _instance(tag: str, value: Any, payload: Tree, **more: Tree) -> dict[str, Tree]:
    return {"$": tag, "class": remember(type(value)), "v": payload, **more}


def _base64(content: bytes | bytearray) -> str:
    return b2a_base64(content, newline=False).decode("ascii")


_Rule = Callable[[Encoder, Any, int], Tree]
_ONLY_TEXT = frozenset([str])
_BUILT_IN_RULES: dict[type, _Rule] = {
    list: Encoder._list,
    dict: Encoder._dict,
    defaultdict: Encoder._defaultdict,
    re.Pattern: Encoder._pattern,
    **dict.fromkeys([OrderedDict, Counter], Encoder._pairs),
    **dict.fromkeys([tuple, set, frozenset, deque], Encoder._collection),
    **dict.fromkeys([bytes, bytearray], Encoder._bytes),
}
_found_rules: WeakKeyDictionary[type, _Rule] = WeakKeyDictionary()


def _rule_for(cls: type) -> _Rule:
    if scalar_for(cls):
        return Encoder._scalar
    if issubclass(cls, Enum):
        return Encoder._enum
    if hasattr(cls, "__pydantic_root_model__"):
        return Encoder._message if is_message_class(cls) else Encoder._model
    if dataclasses.is_dataclass(cls):
        return Encoder._dataclass
    if issubclass(cls, tuple) and hasattr(cls, "_fields"):
        return Encoder._namedtuple
    if cls.__module__ == "numpy" and hasattr(cls, "tobytes"):
        return Encoder._array
    if issubclass(cls, BaseException):
        return Encoder._exception
    return Encoder._subclass if issubclass(cls, BUILT_IN_BASES) else Encoder._refuse
