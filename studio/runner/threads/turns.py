"""A conversation's turns in a thread's tree: where each message came in, and what was said in its place elsewhere."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, takewhile

from studio.runner.threads.thread import Step, Thread
from studio.values.conversation import Coming
from studio.values.messages import find_messages
from studio.values.tags import Tree, payload

_MOST_FORKS = 50
_MESSAGES_HANDED_DOWN = 50


@dataclass(frozen=True)
class Alternatives:
    """The steps with which the branches at one place begin, and which of them is on show."""

    starts: Sequence[Step]
    shown: int

    def end_of(self, place: int) -> Step:
        """Where that branch was last continued."""
        step = self.starts[place]
        while step.children:
            step = step.children[-1]
        return step


class Turns:
    def __init__(self, thread: Thread) -> None:
        self.thread = thread
        self._endings: dict[str, tuple[int, Tree]] = {}

    def messages_at(self, step: Step) -> list[Tree]:
        return find_messages(self.thread.values(step)) or []

    def origin_of(self, step: Step, index: int) -> Step:
        """The step at which one of this step's messages entered the conversation."""
        message, line = self.messages_at(step)[index], list(step.lineage())[::-1]
        return line[bisect_left(line, True, key=lambda each: _place_of(message, index, self.messages_at(each)) >= 0)]

    def count_from(self, step: Step, message: Tree, expected: int) -> int:
        """How many messages a step has from this one on."""
        messages = self.messages_at(step)
        return len(messages) - _place_of(message, expected, messages)

    def alternatives_at(self, step: Step, messages: Sequence[Tree]) -> dict[int, Alternatives]:
        """By the index of the first message that was added after each fork on the way to the step."""
        found: dict[int, Alternatives] = {}
        if len(self.thread.branches[step.ns]) == 1 or not messages:
            return found
        taken = (each for each in step.lineage() if each.parent and len(each.parent.children) > 1)
        for start in islice(taken, _MOST_FORKS):
            assert start.parent
            count, last = self._ending_at(start.parent)
            place = _place_of(last, count - 1, messages) if count else -1
            if place >= 0 or not count:
                # A branch that has added nothing still needs its way back.
                index, starts = min(place + 1, len(messages) - 1), start.parent.children
                found.setdefault(index, Alternatives(starts, starts.index(start)))
        return found

    def inside(self, step: Step, messages: Sequence[Tree]) -> list[Coming]:
        """What the subgraphs that are under way after a step have added, and have yet to hand back."""
        coming: list[Coming] = []
        if step.outcome or len(self.thread.scopes) == 1:
            return coming
        handed_down = messages[-_MESSAGES_HANDED_DOWN:]
        for index in range(len(step.next)):
            for inner in self.thread.inner_steps(step, step.checkpoint.task_id(index), finished=False):
                own = self.messages_at(inner)
                added = list(takewhile(lambda each: each not in handed_down, reversed(own)))
                coming += [Coming(message, inner.path) for message in reversed(added)]
                coming += self.inside(inner, own or messages)
        return coming

    def _ending_at(self, step: Step) -> tuple[int, Tree]:
        if step.id not in self._endings:
            messages = self.messages_at(step)
            self._endings[step.id] = len(messages), messages[-1] if messages else None
        return self._endings[step.id]


def before_reply(origin: Step) -> Step | None:
    """From where to replay, for another reply in place of one that came in at `origin`. None if no node wrote it."""
    step = origin.parent
    if step is None or step.is_input or origin.checkpoint.source != "loop":
        return None
    # An earlier replay began with a copy. Going from the original keeps all the replies side by side.
    while step.checkpoint.source == "fork" and step.parent:
        step = step.parent
    return step


def before_input(given: Step) -> Step:
    """After which step to send another input in place of this one. A thread's first input has only itself."""
    return given.parent or given


def _place_of(message: Tree, expected: int, messages: Sequence[Tree]) -> int:
    """Its index, or -1. One with no id is known only by its place."""
    name = _id_of(message)
    if expected < len(messages) and (_id_of(messages[expected]) == name if name else messages[expected] == message):
        return expected
    return next((index for index, each in enumerate(messages if name else ()) if _id_of(each) == name), -1)


def _id_of(message: Tree) -> Tree:
    return fields.get("id") if isinstance(fields := payload(message), dict) else None
