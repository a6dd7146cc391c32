"""Carries in-place edits across a step that stops halfway.

Tasks share the state's objects, so an edit does not show whose it is. Those of a task that will start again must be
dropped, and those of a task that has returned must be kept. So all are set aside; when the step ends, those that the
restarted tasks have not made again are put back.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from ..checkpoint.decoder import decode
from ..checkpoint.differences import difference
from ..checkpoint.encoder import encode
from ..checkpoint.records import Tree
from ..errors import UnstorableValueError
from .task import Task

if TYPE_CHECKING:
    from .loop import Run

_EDITS = "__edited_in_place__"


def set_edits_aside(run: Run, started: Sequence[Task]) -> None:
    returned = [task for task in started if task.writes is not None]
    if not (returned and run.journal):
        return
    try:
        edits = run.journal.edited_in_place(run.values)
    except UnstorableValueError:
        # They cannot be kept, so they must be made again. The commit will then say what cannot be stored.
        _restart(returned)
        return
    # Where a router has been shown its node's writes, a change may be the work of a reducer, which will run again.
    reduced = {key for task in returned if task.values is not None for key, _ in task.writes or ()}
    if kept := {key: list(edit) for key, edit in edits.items() if key not in reduced}:
        returned[0].calls[_EDITS] = kept


def restart_if_edited(run: Run, tasks: Sequence[Task]) -> None:
    """After a refused commit, an edit may be a task's or a reducer's. Only running the step again is right for both."""
    assert run.journal
    with suppress(UnstorableValueError):
        if not run.journal.edited_in_place(run.values):
            return
    _restart(tasks)


def _restart(tasks: Sequence[Task]) -> None:
    for task in tasks:
        task.finished, task.writes = False, None


def put_edits_back(run: Run) -> None:
    for task in run.tasks:
        for key, (before, after) in task.calls.get(_EDITS, {}).items() if task.writes is not None else ():
            now = encode(run.values.get(key), describes=True)
            if difference(now, merged := _merge(before, after, now)):
                run.values[key] = _refill(run.values.get(key), decode(merged))


def _merge(before: Tree, edited: Tree, now: Tree) -> Tree:
    """`now`, with the changes from `before` to `edited` that it lacks. Where both changed one thing, `now` wins."""
    if not difference(before, now):
        return edited
    if type(before) is type(edited) is type(now) is dict:
        merged = {key: value for key, value in edited.items() if key not in before} | now
        for key in before.keys() & now.keys():
            if key in edited:
                merged[key] = _merge(before[key], edited[key], now[key])
            elif not difference(before[key], now[key]):
                del merged[key]
        return merged
    if type(before) is type(edited) is type(now) is list and min(len(edited), len(now)) >= (size := len(before)):
        lacking = edited[size:]
        for item in now[size:]:
            if item in lacking:
                lacking.remove(item)
        return [*map(_merge, before, edited, now), *lacking, *now[size:]]
    return now


def _refill(old: Any, new: Any) -> Any:
    """Keeps a list or a dict the same object, since a task may have returned it."""
    if type(old) is type(new) is list:
        old[:] = new
    elif type(old) is type(new) is dict:
        old.clear()
        old.update(new)
    else:
        return new
    return old
