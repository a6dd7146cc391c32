"""`interrupt()`: giving each question a name of its own, and each answer to the question that it names."""

from __future__ import annotations

import re
from collections.abc import Collection
from hashlib import blake2b
from typing import Any

from ..errors import GraphInterrupt, UnknownInterruptError
from ..types import Interrupt
from .frame import Frame

_QUESTION_ID = re.compile(r"[0-9a-f]{32}")


def next_question_id(frame: Frame) -> str:
    """The same on every run of the task, which is how a question finds its answer."""
    frame.questions_asked += 1
    return blake2b(f"{frame.task.id}{frame.path}#{frame.questions_asked}".encode(), digest_size=16).hexdigest()


def ask(frame: Frame, value: Any, response_schema: Any) -> Any:
    name, answers = next_question_id(frame), frame.task.answers
    adapter = None
    if response_schema is not None and not isinstance(response_schema, dict):
        from pydantic import TypeAdapter

        adapter = TypeAdapter(response_schema)
    if name not in answers and frame.run.early_answer:
        answers[name] = frame.run.early_answer.pop()
    if name not in answers:
        schema = adapter.json_schema() if adapter else response_schema
        raise GraphInterrupt((Interrupt(value, name, response_schema=schema),))
    try:
        return adapter.validate_python(answers[name]) if adapter else answers[name]
    except ValueError as error:
        del answers[name]
        vars(error)["invalid_resume"] = True
        raise


def is_answer_map(resume: Any) -> bool:
    return type(resume) is dict and bool(resume) and all(_QUESTION_ID.fullmatch(str(key)) for key in resume)


def match_answers(resume: Any, open_questions: Collection[str]) -> dict[str, Any]:
    """`resume` as answers by question id. It is empty where one value was given and nothing has been asked."""
    pending = list(open_questions)
    waiting = f"The open questions are {', '.join(pending)}." if pending else "No question is open."
    if is_answer_map(resume):
        if unknown := [name for name in resume if name not in open_questions]:
            message = f"There is no open interrupt with the id {', '.join(unknown)}. {waiting}"
            raise UnknownInterruptError(message, reason="not_pending", interrupt_ids=unknown, pending_ids=pending)
        return dict(resume)
    if len(pending) > 1:
        message = (
            f"With multiple pending interrupts, each answer needs its id: Command(resume={{id: answer}}). {waiting}"
        )
        raise UnknownInterruptError(message, reason="ambiguous", pending_ids=pending)
    return dict.fromkeys(pending, resume)
