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
from operator import attrgetter
from types import SimpleNamespace
from typing import Any

from ..constants import MISSING
from ..errors import UnstorableValueError
from .classes import remember
from .messages import defaults_of, is_stock_message, stock_classes
from .objects import FACTORIES, base_of, built_in_errors, kind_of, make_exception, per_class, slots_of
from .records import Tree
from .scalars import scalar_for
from .size import LARGEST, TooLarge
from .walk import TooDeep, Walk, is_plain, type_name

_given_to = attrgetter("__pydantic_fields_set__")
_more_of = attrgetter("__pydantic_extra__", "__pydantic_private__")


class Encoder(Walk):
    """Has a rule for each kind of value that needs a tag."""

    def _tagged(self, value: Any, depth: int) -> Tree:
        cls: Any = type(value)
        return (_BUILT_IN_RULES.get(cls) or _rule_for(cls))(self, value, depth)

    def _many_objects(self, values: list[Any], depth: int) -> list[Tree] | None:
        cls: Any = type(values[0])
        rule = _BUILT_IN_RULES.get(cls) or _rule_for(cls)
        if rule is Encoder._model:
            declared = _fields_declared_by(cls)
            is_bare = all(map((None, None).__eq__, map(_more_of, values))) and tuple(vars(values[0])) == declared
        else:
            is_bare = rule is Encoder._dataclass and not slots_of(cls) and cls.__dictoffset__
        attributes: list[Any] = list(map(vars, values)) if is_bare else []
        if not attributes or "__orig_class__" in attributes[0] or not (fields := self._many_records(attributes, depth)):
            return None
        self.watch.add_holders(values, attributes)
        tag, name = kind_of(cls), remember(cls)
        trees = [{"$": tag, "class": name, "v": each} for each in fields]
        if rule is Encoder._model:
            self.watch.add_groups(givens := list(map(_given_to, values)))
            for tree, given in zip(trees, givens, strict=True):
                if not given.issuperset(declared):
                    tree["unset"] = [name for name in declared if name not in given]
        return trees

    def _storable_fields(self, fields: Iterable[tuple[str, Any]], depth: int) -> dict[str, Tree]:
        """Leaves out what cannot be stored. It is for side attributes, where clients, locks and parents are kept."""
        if self._is_trial:
            return self._fields(dict(fields), depth)
        trial, stored = copy(self), {}
        trial._is_trial = True
        for name, value in fields:
            with suppress(UnstorableValueError, TooDeep):
                stored[name] = trial._encode(value, depth)
        return stored

    def _unknown(self, value: Any, depth: int) -> Tree:
        # The type alone: a client's repr may hold its key.
        return self._refuse(f"a {type_name(value)}")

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
            return self._refuse(f"a {type_name(value)} that is not one of that enum's members")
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

    def _dataclass(self, value: Any, depth: int) -> Tree:
        return _instance("dataclass", value, self._fields(self._attributes(value), depth))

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
        declared, given = _fields_declared_by(cls), value.__pydantic_fields_set__
        extra, private = value.__pydantic_extra__, value.__pydantic_private__
        self.watch.add_attributes(value)
        self.watch.add_collection(given)
        for mapping in (extra, private):
            if mapping is not None:
                self.watch.add_dict(mapping)
        fields = vars(value)
        if tuple(fields) != declared:
            fields = {name: item for name, item in fields.items() if name in declared}
        stored = self._fields({**fields, **extra} if extra else fields, depth)
        tree: dict[str, Tree] = {"$": kind_of(cls), "class": remember(cls), "v": stored}
        if not given.issuperset(fields):
            tree["unset"] = [name for name in fields if name not in given]
        if private and (kept := self._storable_fields(dict.items(private), depth)):
            tree["private"] = kept
        return tree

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
        return {"$": "opaque", "v": f"a {type_name(value)} of {error}"}


@per_class
def _fields_declared_by(model: Any) -> tuple[str, ...]:
    return tuple(model.model_fields)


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


_Rule = Callable[[Encoder, Any, int], Tree]
_BUILT_IN_RULES: dict[type, _Rule] = {
    int: lambda _, value, depth: {"$": "int", "v": hex(value)},
    float: lambda _, value, depth: {"$": "float", "v": repr(value)},
    bytes: lambda _, value, depth: {"$": "bytes", "v": _base64(value)},
    tuple: lambda self, value, depth: {"$": "tuple", "v": self._items(value, depth)},
    SimpleNamespace: lambda self, value, depth: {"$": "namespace", "v": self._fields(self._attributes(value), depth)},
    re.Pattern: lambda _, value, depth: {"$": "pattern", "v": encode(value.pattern), "flags": value.flags},
    dict: Encoder._pairs,
    OrderedDict: Encoder._pairs,
    Counter: Encoder._pairs,
    defaultdict: Encoder._defaultdict,
    deque: Encoder._deque,
    set: Encoder._set,
    frozenset: Encoder._set,
    bytearray: Encoder._bytearray,
}
_RULES_BY_KIND: dict[str | None, _Rule] = {
    "dataclass": Encoder._dataclass,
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
