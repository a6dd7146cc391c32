"""Watches values that have just been read from history, so that a run need not encode them all over again."""

from __future__ import annotations

from collections import defaultdict
from operator import attrgetter
from typing import Any

from .encoder import Encoder
from .messages import is_stock_message
from .watch import Watch

_ATOMS = frozenset([str, int, float, bool, type(None)])
_extra_of = attrgetter("__pydantic_extra__")


def watch_decoded(values: list[Any], *, describes: bool) -> Watch:
    """One watch for them all. It takes a whole level of nesting at a time, so that most of the work is done in C."""
    encoder = Encoder(describes=describes, watches=True)
    watch = encoder.watch
    while values:
        by_class: dict[type, list[Any]] = defaultdict(list)
        for value in values:
            if type(value) not in _ATOMS:
                by_class[type(value)].append(value)
        values = []
        for cls, found in by_class.items():
            if cls is list:
                values += watch.add_groups(found)
            elif cls is dict:
                watch.add_groups(found)
                values += watch.add_groups(list(map(dict.values, filter(None, found))))
            elif is_stock_message(cls):
                values += watch.add_messages(list(map(vars, found)))
                values += map(_extra_of, found)
            else:
                for value in found:
                    encoder.encode(value)
    return watch
