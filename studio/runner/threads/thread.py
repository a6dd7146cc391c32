"""A thread as the window and the command line read it: straight from history, with no worker and no user code.

Only `read` waits for the database, and it changes nothing that can be seen until `take_in`. So one thread of the
process may read while another draws.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any

from engine.checkpoint.call_records import Call
from engine.checkpoint.history import Halt, History
from engine.checkpoint.records import Checkpoint, Route, Tree, due
from engine.checkpoint.rows import Row
from engine.checkpoint.states import States, by_key
from engine.worker.protocol.shape import NodePath
from studio.runner.history.housekeeping import branch_names
from studio.runner.threads.calls import ThreadCalls
from studio.runner.threads.halts import Tallies, halts_since

ROOT = "__root__"


@dataclass(eq=False, slots=True)
class Branch:
    """A step's first child continues its branch, and each later child opens another."""

    index: int
    """Among the branches of its namespace, in the order in which they were opened."""
    steps: "list[Step]" = field(default_factory=list)


@dataclass(eq=False, slots=True)
class Step:
    """A checkpoint, in its place in the tree."""

    row: Row
    checkpoint: Checkpoint
    id: str
    ns: str
    """These three repeat parts of the row, because walks over thousands of steps read them at each."""
    parent: "Step | None"
    outer: "Step | None"
    """For a step of a subgraph: the enclosing graph's step, whose task called it."""
    path: NodePath
    """The subgraph nodes that it lies within."""
    number: int
    """Its distance from the start. A checkpoint that only holds a run's input is not counted."""
    branch: Branch
    children: "list[Step]" = field(default_factory=list)

    @property
    def is_input(self) -> bool:
        return self.checkpoint.source == "input"

    @property
    def next(self) -> Sequence[Route]:
        return due(self.checkpoint.routes)

    @property
    def outcome(self) -> "Step | None":
        """The checkpoint that this one's tasks made, once they have all finished."""
        return next((child for child in self.children if child.checkpoint.source == "loop"), None)

    @property
    def returned_to(self) -> "Step | None":
        """For a step of a subgraph: the enclosing graph's step that its call led to. A later edit has led to none."""
        outcome = self.outer.outcome if self.outer else None
        return outcome if outcome and outcome.id > self.id else None

    @property
    def outermost(self) -> "Step":
        return self.outer.outermost if self.outer else self

    def lineage(self) -> "Iterator[Step]":
        """This step and its ancestors, newest first."""
        step: Step | None = self
        while step:
            yield step
            step = step.parent

    def tip(self) -> "Step":
        """The end of the branch that this step is on."""
        return self.branch.steps[-1]


@dataclass(frozen=True)
class _News:
    halts: dict[str, list[Halt]]
    rows: list[Row]
    calls: list[Call]
    names: dict[str, str]


class Thread:
    def __init__(self, history: History, id: str, *, reads: bool = True) -> None:
        self.id, self._history = id, history
        self._states = States(history, id)
        self._read_up_to: tuple[Tallies, int, str] = ({}, 0, "")
        self._news: deque[_News] = deque()
        self._halts: dict[str, list[Halt]] = {}
        self._calls: dict[str, dict[str, list[Step]]] = {}
        self._names: dict[str, str] = {}
        self.steps: dict[str, Step] = {}
        self.scopes: dict[str, list[Step]] = {"": []}
        """The steps of each namespace, oldest first."""
        self.branches: dict[str, list[Branch]] = {}
        self.calls = ThreadCalls(history, id)
        self.revision = 0
        """Grows whenever the thread changes."""
        if reads:
            self.refresh()

    @property
    def latest(self) -> Step | None:
        return self.scopes[""][-1] if self.scopes[""] else None

    @property
    def has_news(self) -> bool:
        return bool(self._news)

    def refresh(self) -> list[Step]:
        self.read()
        return self.take_in()

    def read(self, is_wanted: Callable[[], bool] = lambda: True) -> None:
        """Reads what has been saved since. A thread that ceases to be wanted meanwhile is left unfit for use."""
        tallies, serial, last_call = self._read_up_to
        names = {} if serial else branch_names(self._history, self.id)
        # In this order, a step that is committed meanwhile is seen with its calls, or else with its notes.
        halts, tallies = halts_since(self._history, self.id, tallies)
        unparsed, serial = self._history.each_row_since(self.id, serial)
        rows, calls = list(takewhile(lambda _: is_wanted(), unparsed)), self.calls.log.calls(last_call)
        if halts or rows or calls:
            self._news.append(_News(halts, rows, calls, names))
        self._read_up_to = (tallies, serial, calls[-1].id if calls else last_call)

    def take_in(self) -> list[Step]:
        """Adds what has been read, and returns the new steps."""
        added: list[Step] = []
        while self._news:
            news = self._news.popleft()
            self._halts |= news.halts
            self._names |= news.names
            self._states.add(news.rows)
            self.calls.add(news.calls)
            added += [self._add(row) for row in news.rows]
            self.revision += 1
        return added

    def name_of(self, branch: Branch) -> str:
        return self._names.get(branch.steps[0].id) or (f"fork {branch.index}" if branch.index else "main")

    def rename(self, branch: Branch, name: str) -> None:
        """Only here: `name_branch` stores it."""
        self._names[branch.steps[0].id] = name
        self.revision += 1

    def values(self, step: Step) -> dict[str, Tree]:
        return by_key(self._states.at(step.row))

    def whole_state(self, step: Step) -> Any:
        values = self._states.at(step.row)
        return values.get(ROOT, values)

    def stored_values(self, step: Step) -> dict[str, Tree]:
        return self._states.at(step.row)

    def due_after(self, step: Step) -> Sequence[Route]:
        """The same as `step.next`, with what each `Send` carries in full."""
        return due(self.routes_after(step))

    def routes_after(self, step: Step) -> Sequence[Route]:
        return self._states.routes_at(step.row)

    def sent_along(self, step: Step, route: Route) -> Tree:
        return self._states.in_full(step.row, route).payload[0]

    def is_untried_edit(self, step: Step) -> bool:
        """Its open questions were carried over, and so were asked of the state before it."""
        return step.checkpoint.source == "update" and len(self._halts.get(step.id, ())) == 1

    def halt(self, step: Step) -> Halt:
        """How the tasks after a step stood when they stopped: as they stand now, or as they were when they asked."""
        halts = self._halts.get(step.id, [])
        if halts and step.outcome:
            return next((halt for halt in halts if any(each.waiting for each in halt.values())), {})
        return halts[-1] if halts else {}

    def inner_steps(self, step: Step, task: str, *, finished: bool) -> list[Step]:
        """The last step of each subgraph that a task called: when it finished, or where it had come to before that."""
        calls = self._calls.get(task)
        if not calls:
            return []
        outcome = step.outcome
        if finished and outcome:
            ends = (next((each for each in reversed(steps) if each.id < outcome.id), None) for steps in calls.values())
            return [end for end in ends if end]
        progress = self.halt(step).get(task)
        reached = {caller: self.steps.get(id) for caller, id in progress.subgraphs.items()} if progress else {}
        for caller, steps in calls.items() if not outcome else ():
            reached[caller] = next((each for each in reversed(steps) if each.outer is step), reached.get(caller))
        return [end for end in reached.values() if end]

    def _add(self, row: Row) -> Step:
        checkpoint = row.checkpoint
        parent = self.steps.get(checkpoint.parent or "")
        number = (parent.number if parent else -1) + (checkpoint.source != "input")
        branch = parent.branch if parent and not parent.children else self._open_branch(row.ns)
        step = self.steps[checkpoint.id] = Step(
            row, checkpoint, checkpoint.id, row.ns, parent, None, (), number, branch
        )
        branch.steps.append(step)
        if parent:
            parent.children.append(step)
        if row.ns:
            self._place_inside(step)
        self.scopes.setdefault(row.ns, []).append(step)
        return step

    def _open_branch(self, ns: str) -> Branch:
        branches = self.branches.setdefault(ns, [])
        branches.append(Branch(len(branches)))
        return branches[-1]

    def _place_inside(self, step: Step) -> None:
        caller = step.checkpoint.caller or step.ns
        calls = [part.split(":") for part in caller.split("|") if ":" in part]
        step.outer = self.steps.get(next(reversed(list(step.checkpoint.parents.values())), ""))
        step.path = tuple(node for node, _ in calls)
        if calls:
            self._calls.setdefault(calls[-1][1], {}).setdefault(caller, []).append(step)


def take_apart(steps: dict[str, Step]) -> None:
    """Frees the steps of a thread that is gone, one by one. Their cycles would leave that to the collector."""
    while steps:
        step = steps.popitem()[1]
        step.branch.steps.pop()
        step.parent, step.children = None, []
