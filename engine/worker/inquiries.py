"""Answers the runner's inquiries on a thread of their own, so that they are answered while a run is paused or busy."""

from __future__ import annotations

from collections.abc import Callable
from queue import SimpleQueue

from ..errors import HistoryError
from .debugging.attaching import listen
from .debugging.breakpoints import find_hit
from .debugging.expressions import evaluate_all
from .failures import Refusal
from .host import Host
from .protocol.inquiries import Answer, DescribeStore, FindHit, Inquiry, Listen, SearchStore, TryEdit, Unanswered
from .protocol.pins import PinInquiry
from .protocol.running import EditState
from .protocol.wire import Event, request_from
from .secrets import without_secrets


def answer_inquiries(inquiries: SimpleQueue[Inquiry], host: Host, send: Callable[[Event], None]) -> None:
    while True:
        try:
            send(_answer(inquiries.get(), host))
        except (Refusal, HistoryError) as error:
            send(Unanswered(without_secrets(str(error))))
        except BaseException as error:
            # Each inquiry must get its answer, or the asker would wait for ever.
            send(Unanswered(without_secrets(f"{type(error).__name__}: {error}")))


def _answer(inquiry: Inquiry, host: Host) -> Answer:
    if isinstance(inquiry, TryEdit):
        return host.try_edit(request_from(EditState, inquiry.edit), asks_routers=inquiry.asks_routers)
    if isinstance(inquiry, DescribeStore | SearchStore):
        return host.look_in_store(inquiry)
    if isinstance(inquiry, PinInquiry):
        return host.answer_about_pins(inquiry)
    if isinstance(inquiry, Listen):
        return listen()
    if isinstance(inquiry, FindHit):
        return find_hit(inquiry, host.steps_of(inquiry.thread))
    return evaluate_all(inquiry, host.steps_of(inquiry.thread))
