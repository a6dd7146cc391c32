"""Repeats a person's inputs, edits and answers in order, and compares each step with the recorded one as it is taken.

`_at` is the index of the next recorded step. The backend calls back after each step, and the player stops the run
where the person acted next, or at the first difference. When a run ends by itself, `_settle` decides what follows: an
edit inside a subgraph, the recorded answers to its questions, a difference, or a skip to the next input.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, Protocol

from ...checkpoint.records import Tree
from ..protocol.faults import Failure
from ..protocol.replay import Difference
from ..protocol.settings import RunSettings
from ..transcripts.likeness import Likeness
from ..transcripts.transcript import Asked, Item, Step, Transcript
from .comparison import Comparison
from .offline import Offline
from .records import Records


class Watch(NamedTuple):
    took: Callable[[Step], bool]
    """Is given each step of the top graph, and says whether to go on."""
    is_held_inside: Callable[[Callable[[], Step | None]], bool]
    """Is asked before each step of a subgraph, with a way to see how the top graph's step stands."""


class Backend(Protocol):
    """An engine, with a thread and a store of its own."""

    sees_all: bool

    def put(self, items: Sequence[Item]) -> None: ...

    def run(
        self, settings: RunSettings, input: Sequence[Tree], answers: dict[str, Tree], watch: Watch
    ) -> Failure | None:
        """Starts on the input, or else goes on."""

    def edit(
        self, settings: RunSettings, values: Tree, as_node: str | None, inside: Step | None, watch: Watch
    ) -> Failure | None:
        """`inside` is the subgraph's step whose state to edit."""

    def halt(self, failure: Failure | None) -> Step | None:
        """The step that is due, as far as it has come."""


class Player:
    """With `to_end` it goes on past a difference, and fits the person's later doings to the new course."""

    def __init__(
        self,
        transcript: Transcript,
        likeness: Likeness,
        records: Records,
        offline: Offline,
        backend: Backend,
        to_end: bool,
    ) -> None:
        self._steps, self._likeness, self._records, self._offline = transcript.steps, likeness, records, offline
        self._backend, self._to_end = backend, to_end
        self._comparison = Comparison(likeness, sees_all=backend.sees_all)
        self._watch = Watch(self._took, self._is_held_inside)
        self._at, self._supplied = 0, -1
        self._settings = RunSettings()
        self._has_next = self._was_held = False
        self._answered: set[int] = set()
        self.difference: Difference | None = None
        self.is_blocked = False
        """It came to a call that may not be made."""

    def play(self, *, is_live: bool) -> None:
        answers: dict[str, Tree] = {}
        while self._may_go_on() and (answers or self._at < len(self._steps)):
            failure = self._act(answers)
            answers = {}
            if (blocked := self._blocked(failure, is_live=is_live)) is not None:
                self.difference, self.is_blocked = self.difference or blocked, True
                if self._to_end:
                    self.difference = blocked
            elif self._may_go_on() and (failure or not self._was_held):
                answers = self._settle(failure)

    @property
    def _wanted(self) -> Step | None:
        return self._steps[self._at] if self._at < len(self._steps) else None

    def _may_go_on(self) -> bool:
        return not self.is_blocked and (self._to_end or not self.difference)

    def _act(self, answers: dict[str, Tree]) -> Failure | None:
        step, self._was_held = self._wanted, False
        if step is None or (answers and step.is_by_person):
            return self._backend.run(self._settings, [], answers, self._watch)
        self._settings = step.settings
        if self._supplied < self._at:
            self._supplied = self._at
            self._backend.put(step.store)
        self._offer_records()
        if step.kind == "edit":
            return self._edit(step, None)
        given = self._likeness.renamed(list(step.given)) if step.kind == "input" else []
        return self._backend.run(self._settings, given, answers, self._watch)

    def _edit(self, step: Step, inside: Step | None) -> Failure | None:
        values = step.given[0] if step.as_node else {key: step.values[key] for key in step.keys}
        return self._backend.edit(self._settings, self._likeness.renamed(values), step.as_node, inside, self._watch)

    def _offer_records(self) -> None:
        self._records.offer_through(len(self._steps) if self.difference else self._at)

    def _took(self, step: Step) -> bool:
        wanted, self._has_next = self._wanted, bool(step.next) or step.kind == "halt"
        if wanted:
            self._note(self._comparison.of_next(wanted, step))
        if wanted and wanted.kind == step.kind:
            self._at += 1
        self._offer_records()
        self._was_held = not self._may_go_on() or self._offline.attempt is not None or self._is_persons_turn()
        return not self._was_held

    def _is_persons_turn(self) -> bool:
        step, last = self._wanted, self._steps[self._at - 1]
        if step and not step.is_by_person:
            return self._has_next and (
                step.settings != self._settings or (bool(step.store) and self._supplied < self._at)
            )
        # Where the recorded run came to its own end, one that has gone another way may do so too.
        return not self.difference or bool(last.next)

    def _note(self, difference: Difference | None) -> None:
        if difference and not self.difference:
            self.difference = self._placed(difference)

    def _placed(self, difference: Difference) -> Difference:
        at = min(self._at, len(self._steps) - 1)
        return replace(difference, index=at, number=sum(step.kind in ("step", "edit") for step in self._steps[:at]))

    def _blocked(self, failure: Failure | None, *, is_live: bool) -> Difference | None:
        found = None if is_live else self._records.missed
        if self._offline.attempt:
            address, place = self._offline.attempt
            title = f"tries to reach {address} without LangChain, and that has no record"
            found = Difference("network", (), title, place=place)
        if found is None:
            return None
        wanted = self._wanted
        if wanted and not self.difference and (halt := self._backend.halt(failure)):
            # An earlier step of a subgraph may be why the call is another.
            earlier = self._comparison.of_next(wanted, halt)
            if earlier and earlier.changes and earlier.kind in ("value", "route") and not self._to_end:
                return self._placed(earlier)
        nodes = [task.node for task in (wanted or self._steps[-1]).tasks[:1]]
        node, place = (failure.node, failure.place) if failure else ((), None)
        return self._placed(replace(found, node=node or tuple(nodes), place=found.place or place))

    def _settle(self, failure: Failure | None) -> dict[str, Tree]:
        """Deals with a run that has ended by itself. Returns the answers with which to go on."""
        wanted, halt = self._wanted, self._backend.halt(failure)
        if wanted and wanted.is_by_person and failure and not (self.difference and halt):
            title = f"no longer takes the {wanted.kind}"
            self._note(Difference("error", (), title, changes=(("error", "", failure.message),), place=failure.place))
            self.is_blocked = True
        elif halt is None or not halt.tasks:
            if failure:
                self._note(Difference("error", (), "now fails", changes=(("error", "", failure.message),)))
            elif wanted and not wanted.is_by_person:
                self._note(Difference("route", tuple(task.node for task in wanted.tasks[:1]), "no longer runs"))
            self._skip_to_input()
        elif not failure and wanted and not self.difference and (due := next(_edits_due(wanted, halt), None)):
            if refused := self._edit(*due):
                self._note(
                    Difference("error", (), "no longer takes the edit", changes=(("error", "", refused.message),))
                )
        elif not failure and (answers := self._answers_to(halt)):
            return answers
        elif failure or any(not asked.answer for task in halt.tasks for asked in task.asked):
            at, had_differed = self._at, self.difference
            self._took(halt)
            if self.difference and self.difference.kind == "error" and failure and not had_differed:
                self.difference = replace(self.difference, place=failure.place)
            if self._at == at:
                self._skip_to_input()
        elif self.difference and not (wanted and not wanted.is_by_person):
            # It stands at one of the graph's own breakpoints.
            self._skip_to_input()
        return {}

    def _skip_to_input(self) -> None:
        while (step := self._wanted) and step.kind != "input":
            self._at += 1

    def _is_held_inside(self, standing: Callable[[], Step | None]) -> bool:
        wanted = self._wanted
        if wanted is None or self.difference or not has_edit_inside(wanted):
            return False
        halt = standing()
        return halt is not None and any(_edits_due(wanted, halt))

    def _answers_to(self, halt: Step) -> dict[str, Tree]:
        answers = {}
        for index, task in enumerate(halt.tasks):
            for asked in (each for each in task.asked if not each.answer):
                if recorded := self._recorded_answer(index, task.node, asked):
                    self._answered.add(id(recorded))
                    answers[asked.id] = self._likeness.renamed(recorded.answer[0])
        return answers

    def _recorded_answer(self, index: int, node: str, asked: Asked) -> Asked | None:
        steps = self._steps[self._at : None if self.difference else self._at + 1]
        tasks = [task for step in steps for task in (*step.tasks[index : index + 1], *step.tasks) if task.node == node]
        unused = [each for task in tasks for each in task.asked if each.answer and id(each) not in self._answered]
        same = next((each for each in unused if self._likeness.are_alike(each.question, asked.question)), None)
        # A new result is accepted with the old answer, however the question is worded now.
        return same or (unused[0] if unused and self._to_end else None)


def has_edit_inside(step: Step) -> bool:
    inner = (each for task in step.tasks for steps in task.subgraphs for each in steps)
    return any(each.keys or each.as_node or has_edit_inside(each) for each in inner)


def _edits_due(wanted: Step, halt: Step) -> Iterator[tuple[Step, Step]]:
    """Each edit of a subgraph that has come just as far as when it was edited, with its last step."""
    for old, new in zip(wanted.tasks, halt.tasks, strict=False):
        for olds, news in zip(old.subgraphs, new.subgraphs, strict=False):
            if len(news) < len(olds) and (olds[len(news)].keys or olds[len(news)].as_node):
                yield olds[len(news)], news[-1]
            elif news[-1].kind == "halt" and len(news) <= len(olds):
                yield from _edits_due(olds[len(news) - 1], news[-1])
