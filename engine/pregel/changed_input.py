"""Brings an edit to a waiting subgraph that a function calls.

Only the function knows what it makes of the state. So its task is marked, and when it calls the subgraph again, the
new input is compared with the old. Keys that the subgraph has itself written since are left as they are.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..checkpoint.differences import difference
from ..checkpoint.encoder import encode
from ..checkpoint.progress import live_routes
from ..checkpoint.states import States
from ..constants import START
from .positions import Scope
from .task import EDITED

if TYPE_CHECKING:
    from ..checkpoint.rows import Row
    from .loop import Run


def follow_input(run: Run, scope: Scope, row: Row, input: Any) -> None:
    assert run.settings.parent
    state, inputs = run.program.state, run.settings.parent.task.calls[EDITED]
    given = dict(state.writes_in(input, run.program.input.keys, START))
    new = _trees(given)
    old = inputs.get(run.settings.caller)
    if old is None:
        old = _trees(dict(state.writes_in(_first_input(scope, row), run.program.input.keys, START)))
    inputs[run.settings.caller] = new
    now = _trees({key: run.values.get(key) for key in given})
    edited = [key for key in given if difference(old.get(key), new[key]) and not difference(old.get(key), now[key])]
    if edited:
        for task in run.tasks:
            task.mark_edited()
        at, values = run.checkpoint, {**run.values, **{key: given[key] for key in edited}}
        run.advance("update", values, at.routes, at.held, at.results, carried=run.tasks, step=at.step)


def _first_input(scope: Scope, row: Row) -> Any:
    while row.checkpoint.source != "input" and row.checkpoint.parent and (parent := scope.find(row.checkpoint.parent)):
        row = parent
    return live_routes(States(scope.history, scope.thread).routes_at(row))[0].payload[0]


def _trees(values: dict[str, Any]) -> dict[str, Any]:
    return {key: encode(value, describes=True) for key, value in values.items()}
