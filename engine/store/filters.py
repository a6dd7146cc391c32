"""Turns a search's filter into a test of values. Every store uses this one, so they all find the same items."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping
from functools import partial, reduce
from typing import Any, TypeAlias

Test: TypeAlias = Callable[[Any], Any]

_ORDERINGS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}
_EQUALITIES = {"$eq": operator.eq, "$ne": operator.ne}
_KNOWN = ", ".join([*_EQUALITIES, *_ORDERINGS])


def matcher(filter: Mapping[str, Any]) -> Test:
    """A key that a value lacks counts as None. A key such as `"a.b"` also reaches into nested dicts."""
    return _all_of([_field_test(key, wanted) for key, wanted in filter.items()])


def has_operators(wanted: Any) -> bool:
    return isinstance(wanted, dict) and any(str(key).startswith("$") for key in wanted)


def _field_test(key: str, wanted: Any) -> Test:
    if key in ("$and", "$or", "$not"):
        raise ValueError(f"Unsupported operator: {key}. A filter's keys name fields, and all of them must match.")
    test = _value_test(wanted)
    if "." not in str(key):
        return lambda value: test(value.get(key))
    path = key.split(".")
    return lambda value: test(value[key] if key in value else reduce(_field, path, value))


def _field(value: Any, key: str) -> Any:
    return value.get(key) if isinstance(value, dict) else None


def _value_test(wanted: Any) -> Test:
    if has_operators(wanted):
        return _all_of([_operator_test(name, operand) for name, operand in wanted.items()])
    if isinstance(wanted, dict):
        fields = matcher(wanted)
        return lambda value: isinstance(value, dict) and fields(value)
    if isinstance(wanted, (list, tuple)):
        tests = [_value_test(each) for each in wanted]
        return lambda value: (
            isinstance(value, (list, tuple))
            and len(value) == len(tests)
            and all(test(item) for test, item in zip(tests, value, strict=True))
        )
    return partial(operator.eq, wanted)


def _operator_test(name: str, operand: Any) -> Test:
    if name in _EQUALITIES:
        return partial(_EQUALITIES[name], operand)
    if name not in _ORDERINGS:
        raise ValueError(f"Unsupported operator: {name}. The operators are {_KNOWN}.")
    compare = _ORDERINGS[name]

    def is_in_order(value: Any) -> Any:
        try:
            # Numbers that are written as text still compare as numbers.
            if isinstance(value, str) or isinstance(operand, str):
                try:
                    return compare(float(value), float(operand))
                except ValueError:
                    pass
            return compare(value, operand)
        except TypeError:
            return False

    return is_in_order


def _all_of(tests: list[Test]) -> Test:
    return reduce(_both, tests) if tests else lambda value: True


def _both(first: Test, second: Test) -> Test:
    return lambda value: first(value) and second(value)
