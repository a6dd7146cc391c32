"""Turns LangGraph's checkpoints into our records. It deals in trees, so it needs none of the user's code."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import combinations, islice
from typing import Any, NamedTuple

from ..checkpoint.history import Halt
from ..checkpoint.records import ASKED, ORIGIN, Checkpoint, Progress, Question, Result, Route, Tree, Write, due
from ..constants import END, ERROR, INTERRUPT, START
from . import layout
from .layout import BRANCH, CALLER, JOIN, MARKS, NOTES, RESUME, RETURN, Stored, inner_ns, is_key, target_of
from .triggers import routes_in, written_routes

_EDITOR = "update_state"
"""Stands for the node as which an update was made, since LangGraph does not keep that."""
_NOT_THE_CALLERS = ("source", "step", "parents", "writes", "counters_since_delta_snapshot")
_MOST_GUESSES = 64


class StoredTask(NamedTuple):
    id: str
    """As LangGraph knows it."""
    route: Route
    writes: Sequence[Write]

    @property
    def is_finished(self) -> bool:
        return any(channel not in MARKS for channel, _ in self.writes)

    @property
    def key_writes(self) -> list[Write]:
        return [write for write in self.writes if is_key(write[0])]


class Translation(ABC):
    """One thread. A subclass says where its checkpoints are, and what is known of the graph that made them."""

    @abstractmethod
    def stored(self, ns: str, checkpoint: str | None) -> Stored | None:
        """The named checkpoint, or else the namespace's latest."""

    @abstractmethod
    def entry(self, ns: str) -> str:
        """The node that is given the input."""

    @abstractmethod
    def joins(self, ns: str) -> Collection[str]: ...

    @abstractmethod
    def described(self, ns: str, route: Route) -> Route | None:
        """The route with its kind and label, or None if the graph declares no such way."""

    def parent_of(self, stored: Stored) -> Stored | None:
        return self.stored(stored.ns, stored.parent) if stored.parent and stored.parent < stored.id else None

    def checkpoint(self, stored: Stored) -> Checkpoint:
        """Its results hold their writes in full."""
        parent, source = self.parent_of(stored), stored.metadata.get("source", "loop")
        before = self.tasks(parent) if parent else []
        # With durability="exit" the parent may lie several steps back, and then its tasks did not lead here.
        ran = before if parent and source == "loop" and parent.step + 1 == stored.step else []
        if source in ("fork", "update") and parent:
            results, arrivals = self._edit(stored, parent, before)
        else:
            results = [Result(task.route.target, task.key_writes) for task in ran]
            arrivals = [route for task in ran for route in self._routes_from(stored.ns, task)]
        routes, held = (_traced(each, arrivals) for each in routes_in(stored, self.entry(stored.ns)))
        return Checkpoint(
            stored.id,
            stored.parent,
            stored.step,
            source,
            [*routes, *(route for route in dict.fromkeys(_bare(arrivals)) if route.target == END)],
            held,
            [result._replace(writes=[(key, ["=", tree]) for key, tree in result.writes]) for result in results],
            metadata={key: value for key, value in stored.metadata.items() if key not in _NOT_THE_CALLERS},
            parents=_outermost_first(stored),
            task_ids=[self._own_id(stored, task) for task in self.tasks(stored)],
            caller=self._caller(stored),
        )

    def tasks(self, stored: Stored) -> list[StoredTask]:
        by_task = _writes_by_task(stored)
        tasks, sent = [], 0
        for route in due(routes_in(stored, self.entry(stored.ns))[0]):
            place = (stored.id, stored.ns, stored.step, route.target)
            if route.kind == "input":
                name = layout.pulled_id(*place, [START])
            elif route.payload:
                name, sent = layout.sent_id(*place, sent), sent + 1
            else:
                guesses = [layout.pulled_id(*place, each) for each in self._trigger_sets(stored, route.target)]
                name = next((guess for guess in guesses if guess in by_task), guesses[0])
            tasks.append(StoredTask(name, route, by_task.get(name, ())))
        return tasks

    def halts(self, stored: Stored) -> list[Halt]:
        """How the step stands, and before that, if questions have since been answered, how it stood at the last."""
        tasks = self.tasks(stored)
        is_over = all(task.is_finished for task in tasks)
        notes, subtasks = _notes(stored), _subtasks(stored, tasks)
        now: Halt = {}
        then: Halt = {}
        for task in tasks:
            name = self._own_id(stored, task)
            progress = self._progress(stored, task, name, notes.get(task.id, {}))
            # LangGraph may have finished a call that our note has as waiting.
            unfinished = [call for call in subtasks if "asked" in progress.calls.get(call, ())]
            progress.calls = {**subtasks, **progress.calls, **{call: subtasks[call] for call in unfinished}}
            if asked := {question.id for question in progress.questions}:
                earlier = {each: answer for each, answer in progress.answers.items() if each not in asked}
                then[name] = replace(progress, answers=earlier, error=None)
            if task.is_finished:
                routes = self._routes_from(stored.ns, task)
                done = Progress(task.key_writes, routes, finished=True)
                answers = {**dict.fromkeys(asked), **progress.answers}
                progress = replace(done, questions=progress.questions, answers=answers) if is_over else done
            if progress != Progress():
                now[name] = progress
        was_answered = any(not now[name].waiting for name in then)
        return [halt for halt in ({**now, **then} if was_answered else {}, now) if halt]

    def _progress(self, stored: Stored, task: StoredTask, name: str, note: dict[str, Tree]) -> Progress:
        marks = {channel: value for channel, value in task.writes if channel in MARKS}
        asked: Tree = marks.get(INTERRUPT) or []
        questions = [_question(each["v"]) for each in asked]
        resumed, calls = marks.get(RESUME) or [], dict(note.get("calls", {}))
        # Answers are stored in the order in which they were asked for, with no ids.
        task_ns, names = inner_ns(stored.ns, task.route.target, task.id), dict(calls.get(ASKED, {}))
        while len(names) <= len(resumed):
            following = layout.question_id(task_ns, len(names))
            if following in names or (len(names) == len(resumed) and all(each.id != following for each in questions)):
                break
            names[following] = None
        answers = {**note.get("answers", {}), **dict(zip(names, resumed, strict=False))}
        progress = Progress(questions=questions, answers=answers, calls={**calls, ASKED: names} if names else calls)
        # A mark stays when it no longer holds. A task that is waiting has got past its error.
        progress.error = str(marks[ERROR]) if ERROR in marks and not progress.waiting else None
        if questions or not task.is_finished:
            progress.subgraphs = dict(note.get("subgraphs", {}))
            ns = inner_ns(stored.ns, task.route.target, name)
            if (name == task.id or ns not in progress.subgraphs) and (reached := self.stored(ns, None)):
                progress.subgraphs[ns] = reached.id
        return progress

    def _own_id(self, stored: Stored, task: StoredTask) -> str:
        """A task that we carried over from another checkpoint keeps its id, unless LangGraph has begun it afresh."""
        kept: str | None = _notes(stored).get("ids", {}).get(task.id)
        return kept if kept and not self.stored(inner_ns(stored.ns, task.route.target, task.id), None) else task.id

    def _trigger_sets(self, stored: Stored, node: str) -> Iterator[list[str]]:
        """A task's id depends on each join into its node, and the graph may have had other joins than it has now."""
        known = [name for name in self.joins(stored.ns) if target_of(name) == node]
        used = [name for name in stored.versions if name.startswith(JOIN) and target_of(name) == node]
        joins = list(dict.fromkeys([*known, *used]))
        subsets = (each for size in range(len(joins), -1, -1) for each in combinations(joins, size))
        return ([BRANCH + node, *each] for each in islice(subsets, _MOST_GUESSES))

    def _routes_from(self, ns: str, task: StoredTask) -> list[Route]:
        routes = written_routes(task.route.target, task.writes)
        if not routes and (ending := self.described(ns, Route(task.route.target, END))):
            return [ending]
        return [
            route if route.kind == "join" else self.described(ns, route) or route._replace(kind="goto")
            for route in routes
        ]

    def _edit(self, stored: Stored, parent: Stored, before: list[StoredTask]) -> tuple[list[Result], list[Route]]:
        """Who made a fork or an update, as far as can be told, and the routes that they chose."""
        if made := _notes(stored).get("made"):
            return [Result(node, ()) for node in made["nodes"]], [Route(*route) for route in made["routes"]]
        if stored.metadata.get("source") == "fork":
            return [], []
        changed = [key for key in stored.channels if stored.versions.get(key) != parent.versions.get(key)]
        known = {CALLER, *(task.id for task in before)}
        strays = [writes for task, writes in _writes_by_task(parent).items() if task not in known]
        written = dict(strays[0]) if len(strays) == 1 else {}
        return [Result(_EDITOR, [(key, written.get(key, stored.channels[key])) for key in changed if is_key(key)])], []

    def _caller(self, stored: Stored) -> str:
        """The call that ran a subgraph with its own memory, whose namespace names only nodes."""
        if not stored.ns or ":" in stored.ns or not (parents := _outermost_first(stored)):
            return ""
        ns, name = list(parents.items())[-1]
        *_, node, last = ["", *stored.ns.split("|")]
        node, later_call = (node, f"|{last}") if last.isdigit() else (last, "")
        outer = self.stored(ns, name)
        task = next((task for task in self.tasks(outer) if task.route.target == node), None) if outer else None
        return inner_ns(ns, node, self._own_id(outer, task)) + later_call if outer and task else ""


def _traced(routes: Sequence[Route], arrivals: Sequence[Route]) -> list[Route]:
    """The routes, each with its source where the step's own arrivals tell it."""
    by_target: dict[str, list[Route]] = {}
    for arrival in dict.fromkeys(_bare(arrivals)):
        if arrival.kind != "join":
            by_target.setdefault(arrival.target, []).append(arrival)
    sends = iter([arrival for arrival in arrivals if arrival.payload])
    traced = []
    for route in routes:
        if route.kind in ("input", "join"):
            traced.append(route)
        elif route.payload:
            sent = next(sends, route)
            traced.append(sent._replace(payload=route.payload) if sent.target == route.target else route)
        else:
            traced += by_target.get(route.target, [route])
    return traced


def _bare(routes: Sequence[Route]) -> Iterator[Route]:
    return (route._replace(payload=()) for route in routes if not route.payload)


def _writes_by_task(stored: Stored) -> dict[str, list[Write]]:
    by_task: dict[str, list[Write]] = {}
    for task, channel, value in stored.writes:
        if channel != NOTES:
            by_task.setdefault(task, []).append((channel, value))
    return by_task


def _notes(stored: Stored) -> dict[str, Any]:
    """Each was written under an id that sorts by time, and a later one stands in for an earlier."""
    notes: dict[str, Any] = {}
    for _, _, note in sorted((write for write in stored.writes if write[1] == NOTES), key=lambda write: write[0]):
        notes.update(note)
    return notes


def _subtasks(stored: Stored, tasks: Sequence[StoredTask]) -> dict[str, Tree]:
    """The results of `@task` calls, as a task remembers them. Their ids do not tell which task made them."""
    known = {CALLER, *(task.id for task in tasks)}
    strays = [write for write in stored.writes if write[0] not in known and write[1] in (RETURN, INTERRUPT)]
    results = {task: {"run": "", "result": tree, "pushed": []} for task, channel, tree in strays if channel == RETURN}
    return {ORIGIN: [stored.id, stored.step], **results} if strays else {}


def _question(fields: dict[str, Tree]) -> Question:
    return Question(fields.get("id", ""), fields["value"], fields.get("response_schema"))


def _outermost_first(stored: Stored) -> dict[str, str]:
    # Postgres does not keep the order of an object's keys.
    parents = stored.metadata.get("parents") or {}
    return {ns: parents[ns] for ns in sorted(parents, key=len) if ns != stored.ns}
