"""Answers the runner's questions on a thread of their own, so that they are answered while a run is paused or busy."""

from __future__ import annotations

from collections.abc import Callable
from queue import SimpleQueue

from ..errors import HistoryError
from .expressions import StoredSteps, evaluate_all
from .failures import Refusal
from .protocol import Answer, Event, Inquiry, Unanswered


def answer_inquiries(
    inquiries: SimpleQueue[Inquiry], steps_of: Callable[[str], StoredSteps], send: Callable[[Event], None]
) -> None:
    while True:
        try:
            send(_answer(inquiries.get(), steps_of))
        except (Refusal, HistoryError) as error:
            send(Unanswered(str(error)))


def _answer(inquiry: Inquiry, steps_of: Callable[[str], StoredSteps]) -> Answer:
    return evaluate_all(inquiry, steps_of(inquiry.thread))
