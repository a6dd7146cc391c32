"""Decides where a run starts: on a new input, where its thread stopped, or at a checkpoint in the past.

A run only ever adds to the tree of checkpoints. To start anywhere but at the newest one, it first makes a fork: a copy
that becomes the newest. The fork keeps its tasks, with their ids and progress, unless the caller asked for a replay.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any

from ..checkpoint.records import Route, due
from ..constants import CONF, END, START
from ..errors import EmptyInputError, InvalidUpdateError, UnknownInterruptError
from ..types import Command
from .plan import plan, with_current_joins
from .positions import Scope, caller_of, open_questions
from .routing import command_writes, goto_routes
from .saving import save_progress
from .task import EDITED, Task, missing_node, tasks_at

if TYPE_CHECKING:
    from ..checkpoint.history import Halt
    from ..checkpoint.journal import Journal
    from ..checkpoint.rows import Row
    from .loop import Run


def open_run(run: Run, input: Any) -> None:
    journal = attach_journal(run)
    command = input if isinstance(input, Command) else None
    if command:
        _check_command(command)
    continues = bool(run.outer or input is None or command)
    row = (_subgraph_position(run) if run.outer else _root_position(run, journal, continues)) if journal else None
    if row and continues:
        _continue(run, row, input)
        return
    if input is None:
        raise EmptyInputError(f"Received no input for {START}, and there is no saved run to continue.")
    if command and not journal and command.has_answer:
        raise RuntimeError("Cannot use Command(resume=...) without checkpointer: there is no saved run to answer.")
    if command:
        _refuse_answer(run, command, "has never been run")
    if journal and (parent := run.settings.parent) and run.graph.checkpointer is True:
        reached = journal.remembered({**parent.run.checkpoint.memory, **parent.task.memory})
        row = scope_of(run).with_edits(reached)
    stand_at(run, row)
    run.begin()
    before = run.checkpoint
    memory = run.outer.checkpoint.memory if run.outer else memory_at(run, row)
    held = [route for route in before.held if _still_leads_somewhere(run, route)]
    route = Route("", run.program.entry, "input", None, (input,))
    run.advance("input", run.values, [route], held, memory=memory)
    if run.streams:
        run.streams.checkpoint_made(before)


def attach_journal(run: Run) -> Journal | None:
    saver, thread = run.settings.saver, run.settings.thread
    if saver and thread is not None and saver.history.foreign_saver is not None:
        from ..foreign.journal import journal_for

        run.journal = journal_for(run, saver, thread)
    elif saver and thread is not None:
        from ..checkpoint.journal import Journal

        untracked, outer = run.program.state.untracked, run.outer.journal if run.outer else None
        run.journal = Journal(
            saver.history, thread, run.settings.ns, describes=saver.describes, untracked=untracked, outer=outer
        )
    return run.journal


def scope_of(run: Run) -> Scope:
    assert run.journal
    return Scope(run.journal.history, run.journal.thread, run.journal.ns)


def parents_of(run: Run, row: Row) -> dict[str, str]:
    """The checkpoints around a subgraph's. The caller's config knows best, since several branches may share it."""
    named = run.settings.config[CONF].get("checkpoint_map") or {}
    return {ns: named.get(ns, checkpoint_id) for ns, checkpoint_id in row.checkpoint.parents.items()}


def memory_at(run: Run, row: Row | None) -> dict[str, str]:
    """What subgraphs remember if the step after `row` is left unfinished: all that they have done in it, too."""
    memory = dict(run.checkpoint.memory)
    if row and row.checkpoint.routes and scope_of(run).is_latest(row):
        for progress in scope_of(run).halt_at(row).values():
            memory.update(progress.memory)
    return memory


def stand_at(run: Run, row: Row | None) -> None:
    run.values = run.program.state.initial()
    if row and run.journal:
        checkpoint, values = run.journal.load(row)
        run.checkpoint = checkpoint._replace(held=with_current_joins(run.program, checkpoint.held))
        run.values.update(values)


def restore_tasks(run: Run, halt: Halt) -> None:
    from ..checkpoint.progress import live_progress

    run.tasks = tasks_at(run.checkpoint, run.program, run.settings.ns)
    for route in run.checkpoint.held:
        if not _still_leads_somewhere(run, route):
            raise missing_node(route.target)
    for task in run.tasks:
        if task.id in halt:
            task.restore(live_progress(halt[task.id]))
            task.routes = with_current_joins(run.program, task.routes)
    by_id = {task.id: task for task in run.tasks}
    for name, progress in halt.items():
        # A subtask's result is saved at once, as "task/subtask". After a crash, that is the only copy.
        owner, _, subtask = name.partition("/")
        if subtask and owner in by_id:
            by_id[owner].calls.update(live_progress(progress).calls)


def _still_leads_somewhere(run: Run, route: Route) -> bool:
    return route.target == END or route.target in run.program.nodes


def _check_command(command: Command[Any]) -> None:
    if command.graph is not None:
        raise InvalidUpdateError(f"A run's input cannot be a command to the graph {command.graph!r}.")
    if not (command.has_answer or command.goto) and command.update is None:
        raise EmptyInputError("Received an empty Command as input. Give it resume, update or goto.")


def _refuse_answer(run: Run, command: Command[Any], cause: str) -> None:
    if command.resume is not None and not (command.update or command.goto):
        message = f"Thread {run.settings.thread!r} {cause}, so it has no question to answer. Give it a new input."
        raise UnknownInterruptError(message, reason="not_pending")


def _root_position(run: Run, journal: Journal, continues: bool) -> Row | None:
    """The checkpoint that the caller named. One inside a subgraph is reached through those that enclose it."""
    row = (journal.find if continues else journal.find_for_input)(run.settings.checkpoint_id)
    if row and row.ns:
        run.targets[caller_of(row)] = row
        for journal.ns, checkpoint_id in reversed(parents_of(run, row).items()):
            if (row := journal.find(checkpoint_id)) and row.ns:
                run.targets[caller_of(row)] = row
    elif journal.ns:
        journal.ns = ""
        row = journal.find(None)
    run.settings.ns = ""
    return row


def _subgraph_position(run: Run) -> Row | None:
    """Where this very call had come to, if an earlier run of the parent's task made it too."""
    assert run.outer and run.settings.parent
    caller, task = run.settings.caller, run.settings.parent.task
    if run.targets:
        from .rewinding import target_under

        if target := target_under(run, task):
            return run.targets.get(caller) or scope_of(run).position_before(caller, target)
    noted = task.subgraphs.get(caller)
    return scope_of(run).position(caller, run.parents, noted) if noted or run.outer.resumed else None


def _continue(run: Run, row: Row, input: Any) -> None:
    scope, parent = scope_of(run), run.settings.parent
    command: Command[Any] | None = None if parent else input
    stand_at(run, row)
    if parent:
        answers, questions = parent.task.answers, [question.id for question in parent.task.questions]
        is_asked_for = run.targets.pop(run.settings.caller, None) is not None
        parent.task.subgraphs[run.settings.caller] = row.checkpoint.id
    else:
        answers, questions, is_asked_for = _answers_in(run, row, command), [], True
    is_latest = scope.is_latest(row) and row.checkpoint.parents == run.parents
    if is_latest and not parent and all(_is_present(scope, target) for target in run.targets.values()):
        # The caller named the very place where the thread stands.
        run.targets.clear()
    is_replay = bool(is_asked_for and not (is_latest or run.targets or run.answering) and scope.outcome_of(row))
    restore_tasks(run, {} if is_replay else scope.halt_at(row, questions or answers))
    if command and not run.tasks:
        _refuse_answer(run, command, "has finished")
    leading = None
    if run.targets:
        from .rewinding import rewind

        leading = rewind(run, scope, row)
    if (run.tasks or not parent) and (leading or not is_latest):
        at = run.checkpoint
        run.advance("fork", run.values, at.routes, at.held, at.results, carried=() if is_replay else run.tasks)
    if command and (command.update or command.goto):
        _apply_command(run, command)
    if parent and EDITED in parent.task.calls and run.program.entry == START and not isinstance(input, Command):
        from .changed_input import follow_input

        follow_input(run, scope, row, input)
    _assign_answers(run, answers, leading)
    if run.tasks and all(task.writes is not None for task in run.tasks):
        from .in_place import put_edits_back

        put_edits_back(run)
    run.resumed = run.has_output = True
    run.begin()
    if run.streams:
        run.streams.resumed()


def _is_present(scope: Scope, row: Row) -> bool:
    own = scope._replace(ns=row.ns)
    return own.is_latest(row) and not own.edits_the_past(row)


def _answers_in(run: Run, row: Row, command: Command[Any] | None) -> dict[str, Any]:
    if not (command and command.has_answer):
        return {}
    from .questions import match_answers

    asked_at = next(iter(run.targets.values()), row)
    named = command.resume if type(command.resume) is dict else ()
    halt = scope_of(run)._replace(ns=asked_at.ns).halt_at(asked_at, named)
    # A task that failed on its answer may be given another.
    asked = [question.id for each in halt.values() for question in each.questions]
    answers = match_answers(command.resume, open_questions(halt) or asked, asked)
    run.answering = bool(answers)
    if not answers and command.resume is not None:
        run.early_answer.append(command.resume)
    return answers


def _assign_answers(run: Run, answers: dict[str, Any], leading: Task | None) -> None:
    answered = []
    for task in run.tasks:
        if leading and task.id == leading.id:
            task.answers = dict(answers)
        elif own := {question.id: answers[question.id] for question in task.questions if question.id in answers}:
            task.answers.update(own)
            answered.append(task)
    if answered and not run.outer:
        # An answer is the user's work: it is safe before anything runs, and is kept for replays.
        save_progress(run, answered, for_good=True)


def _apply_command(run: Run, command: Command[Any]) -> None:
    program, checkpoint = run.program, run.checkpoint
    writes = command_writes(program, command, "the command")
    arrivals = goto_routes(program, program.nodes[program.entry], command.goto)
    routes, held = plan(program, checkpoint.held, arrivals, checkpoint.routes)
    fold_pending(run, {key for key, _ in writes})
    values = program.state.apply(run.values, writes, ends_step=False)
    carried = carry_over(run.tasks, routes)
    run.advance("update", values, routes, held, checkpoint.results, carried=carried, step=checkpoint.step)


def fold_pending(run: Run, keys: Collection[str]) -> None:
    """Applies now what tasks have written to these keys. A person edits the state as shown, which has it in."""
    returned = [task for task in run.tasks if task.writes]
    writes = [write for task in returned for write in task.writes or () if write[0] in keys]
    run.values = run.program.state.apply(run.values, writes, ends_step=False)
    for task in returned:
        task.writes = [write for write in task.writes or () if write[0] not in keys]


def carry_over(tasks: Sequence[Task], routes: Sequence[Route]) -> list[Task | None]:
    """For each task that the routes lead to, the task already under way for it, if there is one."""
    known = {_identity(task.route): task for task in tasks}
    return [known.get(_identity(route)) for route in due(routes)]


def _identity(route: Route) -> object:
    return id(route) if route.payload else route.target
