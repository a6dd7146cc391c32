"""A thread as the window and the command line read it: straight from history, with no worker and no user code."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from engine.checkpoint.history import Halt, History
from engine.checkpoint.records import Checkpoint, Route, Tree, due
from engine.checkpoint.rows import Row
from engine.checkpoint.states import States, by_key
from engine.worker.protocol.shape import NodePath
from studio.runner.history.housekeeping import branch_names, name_branch
from studio.runner.threads.calls import ThreadCalls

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


class Thread:
    def __init__(self, history: History, id: str) -> None:
        self.id, self._history = id, history
        self._states = States(history, id)
        self._serial = 0
        self._halts: dict[str, Halt] = {}
        self._calls: dict[str, dict[str, list[Step]]] = {}
        self.steps: dict[str, Step] = {}
        self.scopes: dict[str, list[Step]] = {"": []}
        """The steps of each namespace, oldest first."""
        self.branches: dict[str, list[Branch]] = {}
        self.calls = ThreadCalls(history, id)
        self._names = branch_names(history, id)
        self.refresh()

    @property
    def latest(self) -> Step | None:
        return self.scopes[""][-1] if self.scopes[""] else None

    @property
    def is_behind(self) -> bool:
        return bool(self._history.rows_since(self.id, self._serial)[0])

    def refresh(self) -> list[Step]:
        """Reads what has been saved since, and returns the new steps."""
        rows, self._serial = self._history.rows_since(self.id, self._serial)
        self._states.add(rows)
        self._halts.clear()
        self.calls.expire()
        return [self._add(row) for row in rows]

    def name_of(self, branch: Branch) -> str:
        return self._names.get(branch.steps[0].id) or (f"fork {branch.index}" if branch.index else "main")

    def rename(self, branch: Branch, name: str) -> None:
        name_branch(self._history, self.id, branch.steps[0].id, name)
        self._names[branch.steps[0].id] = name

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
        return step.checkpoint.source == "update" and len(self._history.halts(self.id, step.ns, step.id)) == 1

    def halt(self, step: Step) -> Halt:
        """How the tasks after a step stood when they stopped: as they stand now, or as they were when they asked."""
        if step.id not in self._halts:
            halts = self._history.halts(self.id, step.ns, step.id)
            asking = [halt for halt in halts if any(each.waiting for each in halt.values())] if step.outcome else []
            self._halts[step.id] = asking[0] if asking else halts[-1] if halts and not step.outcome else {}
        return self._halts[step.id]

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
