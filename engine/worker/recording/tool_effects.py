"""What a tool does besides returning, so that giving its recorded reply leaves the run as calling it would.

Whatever it did outside, such as sending mail, is not done again: that is the point of a record. But the store goes back
with a replay, and so does the state. So what it put in the store, pushed to the state or wrote to the stream is done
again, and its questions are asked again. The record serves only if it would read the same, and gets the same answers.
"""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from hashlib import blake2b
from typing import Any

from ...checkpoint.records import Tree
from ...errors import GraphInterrupt, HistoryError
from ...pregel.frame import Frame, effect_listeners
from ...pregel.questions import ask
from ...store.base import Item, PutOp
from ..calls.library import UnusableRecord
from ..calls.storing import revived, stored


@contextmanager
def noting_effects(frame: Frame, effects: list[Tree]) -> Iterator[None]:
    written: list[tuple[str, ...]] = []

    def note(kind: str, by: Frame | None, *values: Any) -> None:
        if by is None:
            for op, result in zip(*values, strict=True):
                if isinstance(op, PutOp):
                    written.append(op.namespace)
                    effects.append(["put", stored(op)])
                elif not _may_read(op, written):
                    effects.append(["read", stored(op), _digest_of(result)])
        elif by.run is frame.run:
            effects.append([kind, *map(stored, values)])
        elif kind == "ask":
            effects.append(["ask inside"])

    token = effect_listeners.set((*effect_listeners.get(), note))
    try:
        yield
    finally:
        effect_listeners.reset(token)


def repeat_effects(frame: Frame, effects: Sequence[Tree]) -> None:
    """Raises `UnusableRecord`, having changed nothing, where the tool might do otherwise today."""
    try:
        steps = revived(list(effects))
    except HistoryError as error:
        raise UnusableRecord("What it did to the store or the state cannot be restored.") from error
    if ["ask inside"] in effects:
        raise UnusableRecord("A graph that it calls asked a question, which a record cannot ask again.")
    store, asked_before = frame.run.settings.store, frame.questions_asked
    for done, (kind, *values) in enumerate(steps):
        reason = ""
        if kind == "read" and _digest_of(store.batch(values[:1])[0]) != values[1]:
            reason = "What it read from the store has changed."
        elif kind == "ask":
            try:
                answer = ask(frame, *values[:2])
            except GraphInterrupt:
                _change(frame, steps[:done])
                raise
            reason = "" if [stored(answer)] == effects[done][3] else "Its question was given another answer."
        if reason:
            frame.questions_asked = asked_before
            raise UnusableRecord(reason)
    _change(frame, steps)


def _change(frame: Frame, steps: Sequence[Any]) -> None:
    for kind, *values in steps:
        if kind == "put":
            frame.run.settings.store.batch(values)
        elif kind == "push":
            frame.push(*values)
        elif kind == "write":
            frame.write(*values)


def _may_read(op: Any, written: Sequence[tuple[str, ...]]) -> bool:
    """Whether a read may see the tool's own writes, which are not made until its record has been found to fit."""
    prefix = getattr(op, "namespace", None) or getattr(op, "namespace_prefix", ())
    return any(namespace[: len(prefix)] == tuple(prefix) for namespace in written)


def _digest_of(result: Any) -> str:
    """Leaves out when an item was written."""
    found = result if isinstance(result, list) else [result]
    items = [[each.namespace, each.key, dict(each.value)] if isinstance(each, Item) else each for each in found]
    return blake2b(json.dumps(stored(items), sort_keys=True).encode(), digest_size=8).hexdigest()
