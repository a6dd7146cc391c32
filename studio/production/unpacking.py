"""LangGraph's serialized values, as tagged JSON.

Its msgpack names a module and a callable for each object, which LangGraph imports and calls. Here those names are only
looked up in a fixed table, or copied into the tree as text.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from ipaddress import IPv4Address, IPv4Interface, IPv4Network, IPv6Address, IPv6Interface, IPv6Network
from pathlib import PurePosixPath, PureWindowsPath
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

import ormsgpack

from engine.checkpoint.encoder import encode
from engine.checkpoint.records import Tree
from engine.checkpoint.walk import DEEPEST_NESTING, is_json_object, is_plain

_ONE_ARGUMENT, _ARGUMENTS, _KEYWORDS, _METHOD, _OLD_MODEL, _MODEL, _ARRAY, _SNAPSHOT = range(8)
_ADDRESSES = (IPv4Address, IPv4Interface, IPv4Network, IPv6Address, IPv6Interface, IPv6Network)
_SCALARS: dict[str, Callable[..., Any]] = {
    **{f"datetime:{each.__name__}": each for each in (date, time, timedelta, timezone)},
    **{f"ipaddress:{each.__name__}": each for each in _ADDRESSES},
    "datetime:datetime": datetime.fromisoformat,
    "decimal:Decimal": Decimal,
    "uuid:UUID": UUID,
    "zoneinfo:ZoneInfo": ZoneInfo,
}
_COLLECTIONS = {"builtins:set": "set", "builtins:frozenset": "frozenset", "collections:deque": "deque"}
_STOCK_MESSAGE = re.compile(r"langchain_core\.messages\.\w+:(Human|AI|System|Tool|Chat|Function|Remove)Message(Chunk)?")
_EMPTY_BY_DEFAULT = frozenset(
    ["additional_kwargs", "response_metadata", "name", "id", "tool_calls", "invalid_tool_calls", "usage_metadata"]
)
_FAULTS = (ArithmeticError, AttributeError, LookupError, OSError, RecursionError, TypeError, ValueError)


class Unreadable(Exception):
    """Says what the value is, to follow "it is"."""


@dataclass(frozen=True, eq=False)
class _Object:
    tree: Tree
    scalar: Any = None
    """The value itself, where it may be an argument of another scalar."""


class Unpacker:
    """An object that is met again gives the same tree, so the steps of a long chat share their messages."""

    def __init__(self) -> None:
        self._objects: dict[tuple[int, bytes], _Object] = {}
        self._depth = 0
        self.left_out: set[str] = set()
        """What each value was that has only been described."""

    def value(self, kind: str, content: bytes) -> Tree:
        """A value that cannot be read is described. One that is encrypted is refused, since all others will be too."""
        try:
            return self.whole(kind, content)
        except Unreadable as fault:
            if "+" in kind:
                raise
            return self.described(f"a value that is {fault}")

    def whole(self, kind: str, content: bytes) -> Tree:
        if kind == "null":
            return None
        if kind in ("bytes", "bytearray"):
            return {**encode(content), "$": kind}
        if "+" in kind:
            raise Unreadable(f"encrypted ({kind.partition('+')[2]:.20})")
        if kind == "pickle":
            raise Unreadable("pickled, and unpickling would run code that the database names")
        if kind != "msgpack":
            raise Unreadable(f"in the unknown format {kind!r:.40}")
        try:
            return as_tree(self._unpack(content))
        except _FAULTS as error:
            raise Unreadable(f"damaged, or over {DEEPEST_NESTING} levels deep") from error

    def described(self, what: str) -> Tree:
        self.left_out.add(what)
        return {"$": "opaque", "v": what}

    def _unpack(self, content: bytes) -> Any:
        if self._depth > DEEPEST_NESTING:
            raise RecursionError
        self._depth += 1
        try:
            return ormsgpack.unpackb(content, ext_hook=self._object, option=ormsgpack.OPT_NON_STR_KEYS)
        finally:
            self._depth -= 1

    def _object(self, code: int, content: bytes) -> _Object:
        if (known := self._objects.get((code, content))) is None:
            if code == _SNAPSHOT:
                return _Object(as_tree(self._unpack(content)))
            if code > _SNAPSHOT:
                return _Object(self.described(f"an object of LangGraph's unknown kind {code}"))
            known = self._objects[code, content] = self._made(code, self._unpack(content))
        return known

    def _made(self, code: int, parts: list[Any]) -> _Object:
        if code == _ARRAY:
            return _Object(self._array(*parts))
        name, given = f"{parts[0]}:{parts[1]}", parts[2]
        if make := _SCALARS.get(name):
            if code == _KEYWORDS:
                scalar = make(**{key: _scalar(each) for key, each in given.items()})
            else:
                scalar = make(*map(_scalar, given)) if code == _ARGUMENTS else make(given)
            return _Object(encode(scalar), scalar)
        return _Object(self._instance(code, name, given))

    def _instance(self, code: int, name: str, given: Any) -> Tree:
        if name in _COLLECTIONS:
            items = [*map(as_tree, given)]
            return {"$": _COLLECTIONS[name], "v": items if name.endswith("deque") else sorted(items, key=repr)}
        if name.startswith("pathlib") and code == _ARGUMENTS:
            return {"$": "path", "v": str((PureWindowsPath if "Windows" in name else PurePosixPath)(*given))}
        if name == "re:compile":
            return {"$": "pattern", "v": as_tree(given[0]), "flags": int(given[1])}
        if name.startswith("pydantic") and ":Secret" in name:
            return self.described("a secret")
        if name == "langgraph.types:Send":
            fields = dict(zip(("node", "arg", "timeout"), map(as_tree, given), strict=False))
            return {"$": "dataclass", "class": "engine.types:Send", "v": fields}
        if code == _ONE_ARGUMENT:
            return {"$": "enum", "class": name, "v": as_tree(given)}
        if code not in (_KEYWORDS, _MODEL) or type(given) is not dict:
            return self.described(f"a {name.replace(':', '.'):.200}")
        fields = {str(key): as_tree(each) for key, each in given.items()}
        if _STOCK_MESSAGE.fullmatch(name):
            return {"$": "message", "v": {k: each for k, each in fields.items() if each or k not in _EMPTY_BY_DEFAULT}}
        if name.startswith("langgraph.types:"):
            kept = {key: each for key, each in fields.items() if key != "type"}
            return {"$": "dataclass", "class": name.replace("langgraph", "engine", 1), "v": kept}
        return {"$": "model" if code == _MODEL else "dataclass", "class": name, "v": fields, "dumped": True}

    def _array(self, dtype: str, shape: list[int], order: str, content: bytes) -> Tree:
        if "O" in dtype or (order != "C" and len(shape) > 1):
            return self.described("a numpy array of objects, or in Fortran order")
        return {**encode(content), "$": "ndarray", "dtype": str(dtype), "shape": [*map(int, shape)]}


def _scalar(value: Any) -> Any:
    return value.scalar if type(value) is _Object else value


def as_tree(value: Any, depth: int = 0) -> Tree:
    if type(value) is _Object:
        return value.tree
    if is_plain(value):
        return value
    if depth > DEEPEST_NESTING:
        raise RecursionError
    if type(value) is list:
        return [item.tree if type(item) is _Object else as_tree(item, depth + 1) for item in value]
    if type(value) is tuple:
        return {"$": "tuple", "v": as_tree([*value], depth)}
    if type(value) is not dict:
        return encode(value)
    if is_json_object(value):
        return {key: as_tree(item, depth + 1) for key, item in value.items()}
    return {"$": "dict", "v": [as_tree([*pair], depth) for pair in value.items()]}
