"""What the engine raises."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .types import Command, Interrupt


class ErrorCode(Enum):
    GRAPH_RECURSION_LIMIT = "GRAPH_RECURSION_LIMIT"
    INVALID_CHAT_HISTORY = "INVALID_CHAT_HISTORY"
    INVALID_CONCURRENT_GRAPH_UPDATE = "INVALID_CONCURRENT_GRAPH_UPDATE"
    INVALID_GRAPH_NODE_RETURN_VALUE = "INVALID_GRAPH_NODE_RETURN_VALUE"
    MULTIPLE_SUBGRAPHS = "MULTIPLE_SUBGRAPHS"


class GraphBubbleUp(Exception):
    """Control flow on its way up through the user's code. It is not a failure, and is never retried."""


class GraphInterrupt(GraphBubbleUp):
    def __init__(self, interrupts: Sequence[Interrupt] = ()) -> None:
        super().__init__(interrupts)


class NodeInterrupt(GraphInterrupt):
    """The older way to stop for a person. It takes no answer: edit the state, then continue."""

    def __init__(self, value: Any, id: str | None = None) -> None:
        from .types import Interrupt

        super().__init__([Interrupt(value) if id is None else Interrupt(value, id)])


class ParentCommand(GraphBubbleUp):
    def __init__(self, command: Command[Any]) -> None:
        super().__init__(command)


class GraphDrained(GraphBubbleUp):
    """The run was asked to stop between two steps. Its thread can be continued."""

    def __init__(self, reason: str = "shutdown") -> None:
        super().__init__(f"Graph drained: {reason}")
        self.reason = reason


class GraphRecursionError(RecursionError):
    pass


class InvalidUpdateError(Exception):
    pass


class InvalidRouteError(InvalidUpdateError, ValueError, KeyError):
    """A router, a `goto` or a `Send` named no node. LangGraph raises each of the three bases for some such cases."""

    __str__ = Exception.__str__


class EmptyChannelError(Exception):
    pass


class EmptyInputError(Exception):
    pass


class TaskNotFound(Exception):
    pass


class UnknownInterruptError(RuntimeError):
    """An answer fits no open question. Nothing was saved, so the questions can still be answered."""

    def __init__(
        self, message: str, *, reason: str, interrupt_ids: Sequence[str] = (), pending_ids: Sequence[str] = ()
    ) -> None:
        super().__init__(message)
        self.reason = reason
        self.interrupt_ids = tuple(interrupt_ids)
        self.pending_ids = tuple(pending_ids)


MOVE_ASIDE = "move it aside to start afresh."
"""Ends each message about a damaged file. A worker sends only an error's text, so callers recognise it by this."""


class HistoryError(Exception):
    """History cannot be written or read as asked."""


class ThreadBusyError(HistoryError):
    """Another run holds the thread's claim."""


class ClaimLostError(HistoryError):
    """Another process has taken this run's thread over."""


class DatabaseAwayError(HistoryError):
    """A database server cannot be reached. A write that was under way may have been made, or not."""

    pool: object = None
    """The pool that lost its connection, which tells the history's database from one of the user's."""


class LangGraphFormatError(HistoryError):
    """The database holds threads in LangGraph's format, so none of our tables are added to it."""


class UnknownCheckpointError(HistoryError, ValueError):
    pass


class UnstorableValueError(HistoryError, TypeError):
    pass


class StoreError(Exception):
    """The database of a store or a cache cannot be written or read."""


class NodeCancelledError(Exception):
    """A node raised `CancelledError` when nothing had cancelled the run."""

    def __init__(self, node: str, message: str | None = None) -> None:
        super().__init__(message or f"Node {node!r} raised asyncio.CancelledError.")
        self.node = node


class NodeTimeoutError(Exception):
    def __init__(
        self,
        node: str,
        elapsed: float,
        *,
        kind: str,
        idle_timeout: float | None = None,
        run_timeout: float | None = None,
    ) -> None:
        self.node, self.elapsed, self.kind = node, elapsed, kind
        self.idle_timeout, self.run_timeout = idle_timeout, run_timeout
        self.timeout = run_timeout if kind == "run" else idle_timeout
        super().__init__(f"Node {node!r} passed its {kind} timeout of {self.timeout} s, after {elapsed:.3f} s.")


@dataclass(frozen=True)
class NodeError:
    """What an error handler is given, through a parameter of this type."""

    node: str
    error: BaseException


def is_invalid_resume(error: BaseException) -> bool:
    """Whether an answer failed its question's `response_schema`."""
    return misanswered_question(error) is not None


def misanswered_question(error: BaseException) -> str | None:
    """The id of the interrupt whose `response_schema` raised this error."""
    return getattr(error, "misanswered", None)


def blame_key(error: BaseException, key: str) -> None:
    """Marks an error as caused by what was written to a state key, so that its writers can be found."""
    vars(error)["state_key"] = key


def blamed_key(error: BaseException) -> str | None:
    return vars(error).get("state_key")


def did_you_mean(name: object, choices: Iterable[object]) -> str:
    """A sentence that suggests the nearest choice, or else lists them all."""
    from difflib import get_close_matches

    by_text = {str(choice): choice for choice in choices}
    if close := get_close_matches(str(name), by_text, n=1):
        return f"Did you mean {by_text[close[0]]!r}?"
    return f"The choices are {', '.join(map(repr, by_text.values()))}." if by_text else "There are none."
