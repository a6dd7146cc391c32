"""A thread's calls to models and tools, by task, and what they add up to."""

from bisect import bisect
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from engine.checkpoint.call_log import CallLog
from engine.checkpoint.call_records import Call
from engine.checkpoint.history import History
from engine.checkpoint.store_log import origin
from engine.worker.protocol.running import CALL_MODE, CallMode
from engine.worker.protocol.shape import NodePath

if TYPE_CHECKING:
    from studio.runner.history.records import RunRecord
    from studio.runner.threads.thread import Step


@dataclass(frozen=True)
class Totals:
    model_calls: int = 0
    tool_calls: int = 0
    recorded_calls: int = 0
    """How many of either were given a recorded reply."""
    input_tokens: int = 0
    output_tokens: int = 0
    """These two count live calls only: they are what was spent."""
    seconds: float = 0
    """A call within a tool's call is counted once. Calls side by side are each counted."""
    pinned_calls: int = 0

    @property
    def calls(self) -> int:
        return self.model_calls + self.tool_calls

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    @property
    def mode(self) -> str:
        """In a word or two, where the replies that were not pinned came from."""
        calls = self.calls - self.pinned_calls
        if self.recorded_calls:
            return "partly recorded" if self.recorded_calls < calls else "recorded"
        return "live" if calls else ""


def totals_of(calls: Sequence[Call]) -> Totals:
    live, tools = [call for call in calls if not call.reused], sum(call.kind == "tool" for call in calls)
    outermost = min((len(call.within) for call in calls), default=0)
    return Totals(
        len(calls) - tools,
        tools,
        len(calls) - len(live),
        sum(call.input_tokens for call in live),
        sum(call.output_tokens for call in live),
        sum(call.seconds for call in calls if len(call.within) == outermost),
        sum(call.is_pinned for call in calls),
    )


def totals_by_node(calls: Iterable[Call]) -> dict[NodePath, Totals]:
    by_node: dict[NodePath, list[Call]] = {}
    for call in calls:
        by_node.setdefault(tuple(call.node), []).append(call)
    return {node: totals_of(each) for node, each in by_node.items()}


class ThreadCalls:
    def __init__(self, history: History, thread: str) -> None:
        self.log = CallLog(history, thread)
        self._calls: list[Call] = []
        self._by_origin: dict[str, list[Call]] = {}
        self._totals = Totals()

    def add(self, calls: Sequence[Call]) -> None:
        self._calls += calls
        for call in calls:
            for each in call.origins:
                self._by_origin.setdefault(each, []).append(call)
        if calls:
            self._totals = totals_of(self._calls)

    def all(self) -> Sequence[Call]:
        """On every branch, in the order in which they ended."""
        return self._calls

    def totals(self) -> Totals:
        return self._totals

    def of_run(self, runs: Sequence["RunRecord"], run: str) -> Sequence[Call]:
        """`runs` are the thread's, oldest first, and `run` is the id of one. Pass the result to `totals_of`."""
        calls, later = self.all(), next((each.id for each in runs if each.id > run), "~")
        return calls[bisect(calls, run, key=_id_of) : bisect(calls, later, key=_id_of)]

    def of_task(self, before: "Step", task: str) -> list[Call]:
        """With those of the subgraphs that it called, and of its earlier tries. Each is followed by those within it."""
        calls: list[Call] = []
        # An edit or a fork may carry a task over from the step before it.
        for step in before.lineage():
            calls += self._by_origin.get(origin(step.id, task), ())
            if task not in step.checkpoint.task_ids:
                break
        return sorted(calls, key=lambda call: (*call.within, call.started))


def is_recorded_replay(step: "Step") -> bool:
    """Whether a step is the end of a recorded replay, which stays one through an answer, an edit or a stop."""
    made = next((each for each in step.lineage() if each.checkpoint.source != "update"), step)
    is_on_its_branch = made.branch is step.branch and not step.children
    return is_on_its_branch and CALL_MODE in made.checkpoint.metadata


def mode_after(step: "Step | None") -> CallMode:
    return "ask" if step and is_recorded_replay(step) else "live"


def _id_of(call: Call) -> str:
    return call.id
