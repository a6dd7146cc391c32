"""Decides what a run saves, and when: its checkpoints, and the progress of a step that it leaves unfinished.

With `durability="exit"` each checkpoint's save is deferred, and only the last is made. Progress belongs to a saved
checkpoint, so whatever saves progress makes a deferred save first.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..checkpoint.records import Checkpoint
from .state import Values
from .task import Task

if TYPE_CHECKING:
    from ..checkpoint.history import Halt
    from .loop import Run


def save_checkpoint(run: Run, checkpoint: Checkpoint, values: Values, carried: Halt | None = None) -> None:
    assert run.journal
    captured, run.is_save_deferred = run.is_save_deferred, False
    run.journal.save(checkpoint, values, carried, captured=captured)
    if parent := run.settings.parent:
        parent.task.subgraphs[run.settings.caller] = checkpoint.id
    if run.settings.observer:
        run.settings.observer.saved(run)


def save_unfinished(run: Run, started: Sequence[Task]) -> None:
    """Saves a step in which nothing is running any more."""
    from .in_place import set_edits_aside

    _save_deferred(run)
    set_edits_aside(run, started)
    save_progress(run, started)


def save_refused(run: Run, tasks: Sequence[Task]) -> None:
    """Saves a step whose tasks all finished, but whose writes could not be applied or stored."""
    from .in_place import restart_if_edited

    _save_deferred(run)
    restart_if_edited(run, tasks)
    save_progress(run, tasks)


def save_progress(run: Run, tasks: Sequence[Task], *, for_good: bool = False) -> None:
    assert run.journal
    _save_deferred(run)
    if tasks:
        progress = {task.id: task.progress() for task in tasks}
        run.journal.note(run.id, progress, {task.id: task.node.name for task in tasks}, for_good=for_good)
        if run.settings.observer:
            run.settings.observer.saved(run)


def _save_deferred(run: Run) -> None:
    if run.is_save_deferred:
        save_checkpoint(run, run.checkpoint, run.values)


def close_run(run: Run) -> None:
    """Makes any deferred save. A subgraph also tells its parent's task where each subgraph with memory stands."""
    _save_deferred(run)
    assert run.journal
    if (parent := run.settings.parent) and run.journal.head:
        # What it only inherited is left out, since another call may have moved that on.
        parent.task.memory.update(run.checkpoint.memory.items() - parent.run.checkpoint.memory.items())
        if run.graph.checkpointer is True:
            parent.task.memory[run.settings.ns] = run.journal.head
