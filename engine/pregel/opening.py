"""Decides where a run starts: on a new input, where its thread stopped, or at a checkpoint in the past.

A run only ever adds to the tree of checkpoints. To start anywhere but at the newest one, it first makes a fork: a copy
that becomes the newest. The fork keeps its tasks, with their ids and progress, unless the caller asked for a replay.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any

from ..checkpoint.records import Route, due
from ..constants import START
from ..errors import EmptyInputError, UnknownInterruptError
from ..types import Command
from .plan import plan
from .routing import command_writes, goto_routes
from .task import Task, tasks_at

if TYPE_CHECKING:
    from ..checkpoint.history import Halt
    from ..checkpoint.journal import Journal
    from ..checkpoint.rows import Row
    from .loop import Run


def open_run(run: Run, input: Any) -> None:
    journal = attach_journal(run)
    command = input if isinstance(input, Command) else None
    row = journal and (_subgraph_position if run.outer else _root_position)(run, journal)
    if row and (run.outer or input is None or command):
        _continue(run, row, None if run.outer else command)
        return
    if journal and run.outer and run.graph.checkpointer is True:
        row = _subgraph_memory(run, journal)
    stand_at(run, row)
    if input is None:
        raise EmptyInputError(f"Received no input for {START}, and there is no saved run to continue.")
    if command and command.has_answer and command.resume is not None:
        _refuse_answer(run, command)
    run.begin()
    if run.outer:
        run.checkpoint = run.checkpoint._replace(memory=run.outer.checkpoint.memory)
    before = run.checkpoint
    run.advance("input", run.values, [Route("", run.program.entry, "input", None, (input,))], before.held)
    if run.streams:
        run.streams.checkpoint_made(before)


def attach_journal(run: Run) -> Journal | None:
    saver, thread = run.settings.saver, run.settings.thread
    if saver and thread is not None:
        from ..checkpoint.journal import Journal

        untracked = run.program.state.untracked
        run.journal = Journal(saver.history, thread, run.settings.ns, describes=saver.describes, untracked=untracked)
    return run.journal


def stand_at(run: Run, row: Row | None) -> None:
    run.values = run.program.state.initial()
    if row and run.journal:
        run.checkpoint, values = run.journal.load(row)
        run.values.update(values)


def restore_tasks(run: Run, halt: Halt) -> None:
    from ..checkpoint.journal import live_progress

    run.tasks = tasks_at(run.checkpoint, run.program, run.settings.ns)
    for task in run.tasks:
        if task.id in halt:
            task.restore(live_progress(halt[task.id]))
    by_id = {task.id: task for task in run.tasks}
    for name, progress in halt.items():
        # A subtask's result is saved at once, as "task/subtask". After a crash, that is the only copy.
        owner, _, subtask = name.partition("/")
        if subtask and owner in by_id:
            by_id[owner].calls.update(live_progress(progress).calls)


def _refuse_answer(run: Run, command: Command[Any]) -> None:
    if not run.journal:
        raise RuntimeError("Cannot use Command(resume=...) without checkpointer: there is no saved run to answer.")
    if not (command.update or command.goto):
        message = f"Thread {run.settings.thread!r} has never been run, so it has no question to answer."
        raise UnknownInterruptError(message, reason="not_pending")


def _root_position(run: Run, journal: Journal) -> Row | None:
    """The checkpoint that the caller named. One inside a subgraph is reached through those that enclose it."""
    row = journal.find(run.settings.checkpoint_id)
    if row is None or not row.ns:
        run.settings.ns = journal.ns = ""
        return row
    run.targets[row.checkpoint.caller or row.ns] = row
    for journal.ns, checkpoint_id in reversed(list(row.checkpoint.parents.items())):
        if (row := journal.find(checkpoint_id)) and row.ns:
            run.targets[row.checkpoint.caller or row.ns] = row
    run.settings.ns = ""
    return row


def _subgraph_position(run: Run, journal: Journal) -> Row | None:
    """Where this very call had come to, if an earlier run of the parent's task made it too."""
    assert run.outer and run.settings.parent
    caller = run.settings.caller
    if caller in run.targets:
        return run.targets[caller]
    reached = run.settings.parent.task.subgraphs.get(caller)
    if not (reached or run.outer.resumed):
        return None
    latest = journal.find(None)
    # Trusted before the parent's note, which a crash may have kept from being written.
    if latest and latest.checkpoint.parents == run.parents and (latest.checkpoint.caller or latest.ns) == caller:
        return latest
    return _with_edits(journal, reached) if reached else None


def _subgraph_memory(run: Run, journal: Journal) -> Row | None:
    """Where a subgraph with its own memory ended last, on this branch."""
    assert run.outer and run.settings.parent
    return _with_edits(journal, {**run.outer.checkpoint.memory, **run.settings.parent.task.memory}.get(journal.ns))


def _with_edits(journal: Journal, checkpoint_id: str | None) -> Row | None:
    """The checkpoint or, if the user has since edited it and nothing has run, the edit."""
    named = journal.find(checkpoint_id) if checkpoint_id else None
    row = latest = journal.find(None)
    while row and row.checkpoint.source == "update" and row.checkpoint.id != checkpoint_id:
        if named and row.checkpoint.parents != named.checkpoint.parents:
            break
        if row.checkpoint.parent == checkpoint_id:
            return latest
        row = journal.find(row.checkpoint.parent) if row.checkpoint.parent else None
    return named


def _continue(run: Run, row: Row, command: Command[Any] | None) -> None:
    journal = run.journal
    assert journal
    stand_at(run, row)
    at = (journal.thread, journal.ns, row.checkpoint.id)
    latest = journal.find(None)
    is_latest = latest is not None and latest.checkpoint.id == row.checkpoint.id
    is_past = not is_latest and journal.history.first_child(*at, source="loop") is not None
    answers = run.settings.parent.task.answers if run.settings.parent else _answers_in(run, row, command)
    is_asked_for = run.targets.pop(run.settings.caller, None) is not None if run.outer else True
    is_replay = is_past and is_asked_for and not run.targets and not answers
    restore_tasks(run, {} if is_replay else _choose_halt(journal.history.halts(*at), is_past, answers))
    if not is_latest and run.tasks:
        checkpoint = run.checkpoint
        carried = () if is_replay else run.tasks
        run.advance("fork", run.values, checkpoint.routes, checkpoint.held, checkpoint.results, carried=carried)
    if command and (command.update or command.goto):
        _apply_command(run, command)
    _hand_out(run, answers)
    run.resumed = run.has_output = True
    run.begin()
    if run.streams:
        run.streams.resumed()


def _answers_in(run: Run, row: Row, command: Command[Any] | None) -> dict[str, Any]:
    if not (command and command.has_answer):
        return {}
    from .questions import is_answer_map, match_answers

    assert run.journal
    history, asked_at = run.journal.history, next(iter(run.targets.values()), row)
    at = (run.journal.thread, asked_at.ns, asked_at.checkpoint.id)
    is_past = history.first_child(*at, source="loop") is not None
    halt = _choose_halt(history.halts(*at), is_past, command.resume if is_answer_map(command.resume) else ())
    # A task that failed on its answer may be given another.
    asked = [question.id for each in halt.values() for question in each.questions]
    unanswered = [
        question.id for each in halt.values() for question in each.questions if question.id not in each.answers
    ]
    answers = match_answers(command.resume, asked if is_answer_map(command.resume) else unanswered or asked)
    run.answering = bool(answers)
    if not answers and command.resume is not None:
        run.early_answer.append(command.resume)
    return answers


def _choose_halt(halts: Sequence[Halt], is_past: bool, answered: Collection[str]) -> Halt:
    """How the step stands now or, for a step long since finished, how it stood when it asked."""
    if is_past:
        asking = [(halt, {question.id for each in halt.values() for question in each.questions}) for halt in halts]
        fitting = [halt for halt, ids in asking if not ids.isdisjoint(answered)] or [
            halt for halt, ids in asking if ids
        ]
        if fitting:
            return fitting[0]
    return halts[-1] if halts else {}


def _hand_out(run: Run, answers: dict[str, Any]) -> None:
    answered = []
    for task in run.tasks:
        if any(task.id in caller for caller in run.targets):
            # What it asked before is beside the point: its subgraph starts again from somewhere else.
            task.finished, task.writes, task.questions = False, None, ()
            task.answers.update(answers)
        elif own := {question.id: answers[question.id] for question in task.questions if question.id in answers}:
            task.answers.update(own)
            answered.append(task)
    if answered and not run.outer:
        # An answer is the user's work: it is safe before anything runs.
        run.save_progress(answered)


def _apply_command(run: Run, command: Command[Any]) -> None:
    program, checkpoint = run.program, run.checkpoint
    writes = command_writes(program, command, "the command")
    arrivals = goto_routes(program, program.nodes[START], command.goto)
    routes, held = plan(program, checkpoint.held, arrivals, checkpoint.routes)
    values = program.state.apply(run.values, writes, ends_step=False)
    carried = carry_over(run.tasks, routes)
    run.advance("update", values, routes, held, checkpoint.results, carried=carried, step=checkpoint.step)


def carry_over(tasks: Sequence[Task], routes: Sequence[Route]) -> list[Task | None]:
    """For each task that the routes lead to, the task already under way for it, if there is one."""
    known = {_identity(task.route): task for task in tasks}
    return [known.get(_identity(route)) for route in due(routes)]


def _identity(route: Route) -> object:
    return id(route) if route.payload else route.target
