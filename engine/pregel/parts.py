"""Parts of a task, such as tool calls: each runs in a frame of its own, and is not run again without need."""

from __future__ import annotations

from contextvars import Context
from typing import Any

from ..errors import GraphInterrupt
from .drivers import Call, Outcome, Procedure, adrive, drive, within
from .frame import Frame
from .task import as_interrupts


def once(frame: Frame, key: str, work: Procedure[Any]) -> Procedure[Any]:
    """Does the work, unless an earlier run finished it, or left it at a question that is still open.

    What this same run finished is done again, since only a retry asks for it twice.
    """
    task = frame.task
    earlier = task.calls.get(key, {})
    if "result" in earlier and earlier["run"] != frame.run.id:
        for write in earlier["pushed"]:
            frame.push(*write)
        return earlier["result"]
    asked = [question for question in task.questions if question.id in earlier.get("asked", ())]
    if asked and frame.run.answering and not any(question.id in task.answers for question in asked):
        raise GraphInterrupt(as_interrupts(asked))
    try:
        result = yield from work
    except GraphInterrupt as halt:
        task.calls[key] = {"asked": [interrupt.id for interrupt in halt.args[0]]}
        raise
    task.calls[key] = remembered(frame, result)
    return result


def remembered(frame: Frame, result: Any) -> dict[str, Any]:
    return {"run": frame.run.id, "result": result, "pushed": frame.pushed}


def raise_together(errors: list[BaseException]) -> None:
    """Ends a call as its parts ended: with the first failure, or else with the questions of them all."""
    for error in errors:
        if not isinstance(error, GraphInterrupt):
            raise error
    if errors:
        raise GraphInterrupt(tuple(each for halt in errors for each in halt.args[0]))


def in_context(context: Context, work: Procedure[Any]) -> Call:
    return _drive_in, _adrive_in, (context, work)


def _drive_in(context: Context, work: Procedure[Outcome]) -> Outcome:
    return context.run(drive, work)


async def _adrive_in(context: Context, work: Procedure[Outcome]) -> Outcome:
    return await within(context, adrive(work))
