"""Starting again from a checkpoint inside a subgraph.

The run starts at the top, at the enclosing checkpoint, and makes its way down to the target. On the way, whatever came
before the target or beside it is taken from history, and whatever came after it is forgotten.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..checkpoint.decoder import decode
from ..checkpoint.progress import live_progress
from ..checkpoint.records import Progress
from ..checkpoint.states import States, written_trees
from .positions import Scope
from .task import Task

if TYPE_CHECKING:
    from ..checkpoint.rows import Row
    from .loop import Run


def target_under(run: Run, task: Task) -> Row | None:
    """The outermost target that lies in a subgraph called by the task."""
    callers = [caller for caller in run.targets if task.id in caller]
    return run.targets[min(callers, key=len)] if callers else None


def rewind(run: Run, scope: Scope, row: Row) -> Task | None:
    """Readies the step after `row` for the way down, and returns the task that leads there, if one does."""
    leading = next((task for task in run.tasks if target_under(run, task)), None)
    if leading is None:
        return None
    for halt in scope.halts(row):
        answers = halt[leading.id].answers if leading.id in halt else {}
        run.past_answers.update({name: decode(answer) for name, answer in answers.items()})
    leading.restore(Progress(answers=dict(run.past_answers)))
    outcome = scope.outcome_of(row)
    # With durability="exit" the outcome may lie several steps on, and then its results are not of this step.
    if outcome and outcome.checkpoint.step == row.checkpoint.step + 1:
        _finish_siblings(run.tasks, leading, outcome, States(scope.history, scope.thread))
    return leading


def _finish_siblings(tasks: list[Task], leading: Task, outcome: Row, states: States) -> None:
    after, state = outcome.checkpoint, states.at(outcome)
    taken = [*states.routes_at(outcome), *after.held]
    routed: set[str] = set()
    for task, result in zip(tasks, after.results, strict=True):
        name = task.node.name
        routes = [route for route in taken if route.source == name]
        # History gives routes by node, so the choices of several tasks of one node cannot be told apart.
        is_unclear = name == leading.node.name and any(route.kind in ("router", "goto") for route in routes)
        if task is leading or task.questions or is_unclear:
            continue
        memory = {ns: at for ns, at in after.memory.items() if name != leading.node.name and name in ns.split("|")}
        writes = list(written_trees(result.writes, state))
        task.restore(live_progress(Progress(writes, () if name in routed else routes, finished=True, memory=memory)))
        routed.add(name)
