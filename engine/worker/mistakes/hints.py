"""Checks values against the state's type hints. Whatever cannot be judged for certain passes."""

from __future__ import annotations

import dis
from collections import abc
from collections.abc import Callable, Iterator
from dataclasses import MISSING as NO_DEFAULT
from numbers import Integral, Real
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from ...schema_classes import declared_fields, is_typed_dict

_ACCEPTED_FOR: dict[type, type] = {int: Integral, float: Real}
# A list's newest items are the ones that a step wrote, and a long list costs no more than a short one.
_ITEMS_CHECKED = 3


def wrong_type(value: Any, hint: Any) -> str | None:
    """What a value is, such as "str" or "list of int", if the hint rules that out. None is allowed everywhere."""
    if value is None or type(value) is hint or hint is Any:
        return None
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return wrong_type(value, arguments[0])
    if origin in (Union, UnionType):
        verdicts = [wrong_type(value, option) for option in arguments]
        return max(filter(None, verdicts), key=len) if all(verdicts) else None
    if origin is Literal:
        return None if value in arguments else repr(value)[:60]
    cls = dict if is_typed_dict(origin or hint) else origin or hint
    if not isinstance(cls, type) or getattr(cls, "_is_protocol", False):
        return None
    if not isinstance(value, _ACCEPTED_FOR.get(cls, cls)):
        return type(value).__name__
    if arguments and type(value) is list and cls in (list, abc.Sequence):
        wrong = next(filter(None, (wrong_type(item, arguments[0]) for item in value[-_ITEMS_CHECKED:])), None)
        return wrong and f"list of {wrong}"
    return None


def hint_text(hint: Any) -> str:
    if get_origin(hint) is Annotated:
        return hint_text(get_args(hint)[0])
    return hint.__name__ if isinstance(hint, type) and not get_args(hint) else str(hint).replace("typing.", "")[:80]


def keys_with_defaults(schema: Any, keys: abc.Iterable[str]) -> Iterator[str]:
    """Those of the keys whose default is anything but empty."""
    fields = declared_fields(schema)
    for key in keys:
        default = fields[key].default if key in fields else vars(schema).get(key)
        factory = getattr(fields.get(key), "default_factory", None)
        if callable(factory):
            if _returns_nonempty(factory):
                yield key
        elif default is not NO_DEFAULT and type(default).__name__ != "PydanticUndefinedType" and default:
            yield key


def _returns_nonempty(factory: Callable[..., Any]) -> bool:
    """Judged from its last instructions, since calling the user's code once more could change a result."""
    if not hasattr(factory, "__code__"):
        return False
    *_, last = (each for each in dis.get_instructions(factory) if each.opname != "RETURN_VALUE")
    is_literal = last.opname.startswith(("BUILD_", "LIST_EXTEND", "SET_UPDATE", "LOAD_CONST", "RETURN_CONST"))
    return is_literal and bool(last.argval)
