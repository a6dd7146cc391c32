"""`interrupt()`: giving each question a name of its own, and each answer to the question that it names."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from copy import deepcopy
from hashlib import blake2b
from threading import Lock
from typing import Any

from ..checkpoint.records import ASKED, ORIGIN
from ..errors import GraphInterrupt, UnknownInterruptError
from ..types import Interrupt
from .frame import Frame, effect_listeners, report_effect
from .task import Task

_QUESTION_ID = re.compile(r"[0-9a-f]{32}")
_naming = Lock()


def next_question_id(frame: Frame) -> str:
    """The same on every run of the task, which is how a question finds its answer."""
    frame.questions_asked += 1
    task, place = _answer_owner(frame)
    return blake2b(f"{task.id}{place}#{frame.questions_asked}".encode(), digest_size=16).hexdigest()


def _answer_owner(frame: Frame) -> tuple[Task, str]:
    """The task that keeps a frame's answers, and the frame's place in it. An unsaved subgraph keeps none itself."""
    run, parent = frame.run, frame.run.settings.parent
    if run.journal or not parent:
        return frame.task, frame.path
    task, place = _answer_owner(parent)
    call = run.settings.caller.removeprefix(parent.task.ns)
    return task, f"{place}{call}/{run.checkpoint.step}{frame.task.path}{frame.path}"


def _shared_id(frame: Frame, ours: str, value: Any) -> str:
    """The id that LangGraph gave the question, or would give it, in a thread that the two engines share."""
    (task, place), journal = _answer_owner(frame), frame.run.journal
    if task.caller:
        if place or ORIGIN not in task.calls:
            return ours
        from ..foreign.layout import question_id

        return question_id(task.ns, frame.questions_asked - 1)
    name_question = journal.name_question if journal else None
    if not (name_question or ASKED in task.calls):
        return ours
    with _naming:
        names: dict[str, str | None] = task.calls.setdefault(ASKED, {})
        fitting = [theirs for theirs, known in names.items() if known == ours]
        free = [theirs for theirs, known in names.items() if known is None]
        if place:
            # The parts of a task, such as tool calls, ask in any order. An answer must not go to the wrong one.
            shown = {question.id: repr(question.value) for question in task.questions}
            same = [theirs for theirs, text in shown.items() if text == repr(value) and not names.get(theirs)]
            free = [*same, *(theirs for theirs in free if theirs not in shown)]
        name = next(iter(fitting or free), None) or (name_question(task.ns, len(names)) if name_question else ours)
        names[name] = ours
        return name


def ask(frame: Frame, value: Any, response_schema: Any) -> Any:
    run, name, answers = frame.run, _shared_id(frame, next_question_id(frame), value), _answer_owner(frame)[0].answers
    adapter = None
    if response_schema is not None and not isinstance(response_schema, dict):
        from pydantic import TypeAdapter

        adapter = TypeAdapter(response_schema)
    if name not in answers and run.targets and name in run.past_answers:
        answers[name] = run.past_answers[name]
    if name not in answers:
        with suppress(IndexError):
            answers[name] = run.early_answer.pop()
    if effect_listeners.get():
        given = [answers[name]] if name in answers else []
        report_effect("ask", frame, value, adapter.json_schema() if adapter else response_schema, given)
    if name not in answers:
        schema = adapter.json_schema() if adapter else response_schema
        raise GraphInterrupt((Interrupt(value, name, response_schema=schema),))
    # The node may change what it is given, and then start again for a later question.
    answer = deepcopy(answers[name]) if type(answers[name]) in (dict, list, set) else answers[name]
    try:
        return adapter.validate_python(answer) if adapter else answer
    except ValueError as error:
        del answers[name]
        vars(error)["misanswered"] = name
        raise


def match_answers(resume: Any, pending: Sequence[str], asked: Collection[str]) -> dict[str, Any]:
    """`resume` as answers by question id. It is empty where one value was given and nothing has been asked."""
    waiting = f"The open questions are {', '.join(pending)}." if pending else "No question is open."
    keys = list(resume) if type(resume) is dict else []
    if any(key in asked for key in keys) or (keys and all(_QUESTION_ID.fullmatch(str(key)) for key in keys)):
        if unknown := [str(key) for key in keys if key not in asked]:
            message = f"There is no open interrupt with the id {', '.join(unknown)}. {waiting}"
            raise UnknownInterruptError(message, reason="not_pending", interrupt_ids=unknown, pending_ids=pending)
        return dict(resume)
    if len(pending) > 1:
        message = (
            f"With multiple pending interrupts, each answer needs its id, and {resume!r:.200} gives none. "
            f"Use Command(resume={{id: answer}}). {waiting}"
        )
        raise UnknownInterruptError(message, reason="ambiguous", pending_ids=pending)
    return dict.fromkeys(pending, resume)
