"""Turns a pinned output into the writes and routes of a task, or says where it does not fit."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ...channels import Topic
from ...checkpoint.records import Route, Tree, Write
from ...constants import END, MISSING, START
from ...errors import HistoryError, did_you_mean
from ...graph import add_messages
from ...pregel.program import Program
from ...pregel.routing import goto_routes
from ...types import Send
from ..editing.fitting import SchemaMismatch, fit, mismatches_in
from ..editing.forms import holds_messages
from ..protocol.faults import ValuePath
from ..protocol.pins import GOTO, Pin
from .messages import fitted_to, reusable


def writes_of(pin: Pin, program: Program, values: Mapping[str, Any], sent: Any = None) -> list[Write]:
    """Its objects are made afresh each time, since a reducer or a later node may change them."""
    writes: list[Write] = []
    for update in pin.updates:
        if type(update) is not dict:
            raise SchemaMismatch((), "An output is a JSON object, with a value for each key that it writes.")
        made = {
            key: _value_for(program, key, fitted_to(tree, values.get(key), sent), is_checked=key not in pin.unchecked)
            for key, tree in update.items()
        }
        for key, value in made.items():
            writes += program.state.writes_in(value if program.state.is_root else {key: value}, (key,), pin.node[-1])
    return writes


def routes_of(pin: Pin, program: Program) -> list[Route]:
    targets: list[str | Send] = []
    names = [name for name in program.nodes if name != START]
    for each in pin.goto:
        is_send = type(each) is dict and each.keys() == {"node", "arg"}
        name = each["node"] if is_send else each
        if type(name) is not str:
            raise SchemaMismatch((GOTO,), 'Give a node\'s name, or {"node": name, "arg": value} for a Send.')
        if name not in names and (is_send or name != END):
            raise SchemaMismatch((GOTO,), f"There is no node {name!r} to go to. {did_you_mean(name, names)}")
        targets.append(Send(name, _built(each["arg"], Any, (GOTO,))) if is_send else name)
    return goto_routes(program, program.nodes[pin.node[-1]], targets)


def made_reusable(pin: Pin, program: Program, before: Mapping[str, Tree]) -> Pin:
    """`pin` holds a task's writes as history has them, and `before` is the state that the task started from."""
    channels = program.state.channels
    updates = [
        {
            key: reusable(tree, before.get(key), merges_by_id=holds_messages(channels.get(key)))
            for key, tree in update.items()
        }
        for update in pin.updates
    ]
    unchecked = []
    for key, tree in (write for update in updates for write in update.items()):
        try:
            _value_for(program, key, tree, is_checked=True)
        except Exception:
            unchecked.append(key)
    return replace(pin, value=updates if len(updates) > 1 else updates[0], unchecked=tuple(unchecked))


def _value_for(program: Program, key: str, tree: Tree, *, is_checked: bool) -> Any:
    state, path = program.state, (key,)
    if key not in state.channels:
        raise SchemaMismatch(path, f"The state has no such key. {did_you_mean(key, state.channels)}")
    channel = state.channels[key]
    if not is_checked or isinstance(channel, Topic):
        return _built(tree, Any, path)
    if holds_messages(channel):
        return _messages_in(tree, path)
    try:
        return _built(tree, channel.typ, path)
    except SchemaMismatch as mismatch:
        if not state.reduces(key):
            raise
        # A reducer may take updates of another type than it gives, so it has the last word.
        try:
            state.preview(state.initial(), [(key, _built(tree, Any, path))])
        except Exception:
            raise mismatch from None
    return _built(tree, Any, path)


def _messages_in(tree: Tree, path: ValuePath) -> Any:
    trial = _built(tree, Any, path)
    for index, message in enumerate(trial if type(trial) is list else [trial]):
        try:
            if getattr(message, "type", None) not in ("remove", "__overwrite__"):
                add_messages([], [message])
        except Exception as error:
            raise mismatches_in(error, (*path, index))[0] from None
    return trial


def _built(tree: Tree, hint: Any, path: ValuePath) -> Any:
    try:
        return fit(tree, MISSING, hint, path)
    except HistoryError as error:
        raise SchemaMismatch(path, str(error).partition(" Start from")[0]) from None
