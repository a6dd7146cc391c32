"""Finds the first thing in which a step differs from the one that was recorded, and the node that is to blame.

Within a step it looks in the order in which things happen, so that it names the cause and not what followed from it.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, zip_longest

from ...checkpoint.differences import shared_prefix
from ...checkpoint.records import Tree
from ...checkpoint.states import by_key
from ...constants import MISSING
from ..calls.library import callee_of
from ..protocol.replay import Difference
from ..protocol.shape import NodePath, title_of
from ..secrets import without_secrets
from ..transcripts.likeness import Change, Likeness
from ..transcripts.transcript import Step, Task

_MOST_CHANGES = 6
_Values = Mapping[str, Tree]


class Comparison:
    def __init__(self, likeness: Likeness, *, sees_all: bool) -> None:
        """Unless it `sees_all`, the new steps have only their nodes, questions, errors, values and what runs next."""
        self._likeness, self._sees_all = likeness, sees_all
        self._before: tuple[_Values, _Values] = ({}, {})

    def of_next(self, old: Step, new: Step) -> Difference | None:
        before, self._before = self._before, (old.values, new.values)
        return next(self._steps((), old, new, before), None)

    def _steps(self, within: NodePath, old: Step, new: Step, before: tuple[_Values, _Values]) -> Iterator[Difference]:
        pairs = list(zip(*(sorted(step.tasks, key=lambda task: task.node) for step in (old, new)), strict=False))
        # A task that fails cuts short those beside it, at a point that is left to chance.
        failing = [(was, now) for was, now in pairs if was.error or now.error]
        for was, now in failing or pairs:
            yield from self._tasks((*within, was.node), was, now, before)
        # What holds a subgraph up is told by the task of the top graph, which has its questions.
        if old.kind != new.kind and not within:
            title = "now finishes, where it was left unfinished" if old.kind == "halt" else "no longer finishes"
            yield Difference("route", (*within, *(task.node for task in old.tasks[:1])), title)
        if old.kind == new.kind != "halt":
            yield from self._values(within, old, new, pairs, before)
            yield from self._routes(within, old, new)

    def _tasks(self, node: NodePath, old: Task, new: Task, before: tuple[_Values, _Values]) -> Iterator[Difference]:
        for olds, news in zip(old.subgraphs, new.subgraphs, strict=False):
            inner = before
            for was, now in zip(olds, news, strict=False):
                yield from self._steps(node, was, now, inner)
                inner = (was.values, now.values)
        # Each engine words its own errors.
        errors = [each.error if self._sees_all else each.error.partition(":")[0] for each in (old, new)]
        if not self._likeness.are_alike(*errors):
            title = _verb(bool(old.error), bool(new.error), "now fails", "no longer fails", "fails in another way")
            yield Difference("error", node, title, changes=(("error", old.error, new.error),))
        if len(node) == 1:
            yield from self._questions(_asker(node, new), old, new)
        if self._sees_all and not old.error:
            made = {without_secrets(request.name) for request, _ in new.calls}
            for request, _ in old.calls:
                if without_secrets(request.name) not in made:
                    yield Difference("value", node, f"no longer calls {callee_of(request.kind, request.name)}")
            if changes := self._changes(
                "store", *([[item.place, item.value] for item in each.stored] for each in (old, new))
            ):
                yield Difference("store", node, "puts something else in the store", changes=changes)

    def _questions(self, node: NodePath, old: Task, new: Task) -> Iterator[Difference]:
        olds, news = [each.question for each in old.asked], []
        for asked in new.asked:
            at = next((at for at, each in enumerate(olds) if self._likeness.are_alike(each, asked.question)), None)
            if at is None:
                news.append(asked.question)
            else:
                del olds[at]
        for was, now in zip_longest(olds, news, fillvalue=MISSING):
            title = _verb(was is not MISSING, now is not MISSING, "now asks", "no longer asks", "asks something else")
            yield Difference("question", node, title, changes=self._changes("question", was, now))

    def _values(
        self,
        within: NodePath,
        old: Step,
        new: Step,
        tasks: Sequence[tuple[Task, Task]],
        before: tuple[_Values, _Values],
    ) -> Iterator[Difference]:
        olds, news, old_before, new_before = (by_key(dict(each)) for each in (old.values, new.values, *before))
        for key in {**olds, **news}:
            was, now = olds.get(key, MISSING), news.get(key, MISSING)
            if (was is old_before.get(key) and now is new_before.get(key)) or self._is_only_unset(key, was, now, tasks):
                continue
            start = min(_unchanged(old_before.get(key), was), _unchanged(new_before.get(key), now))
            if changes := tuple(islice(self._likeness.changes(key, was, now, start), _MOST_CHANGES)):
                writers = [pair for pair in tasks if any(key in task.wrote for task in pair)] or tasks
                blamed = [then for then, today in writers if not self._wrote_alike(key, then, today)]
                node = [task.node for task in (*blamed, *(then for then, _ in writers))][:1] or [old.as_node or ""]
                verb = _verb(
                    was is not MISSING, now is not MISSING, "now sets", "no longer sets", "gives another value to"
                )
                yield Difference("value", (*within, *filter(None, node)), f"{verb} {key}", key, changes)

    def _is_only_unset(self, key: str, old: Tree, new: Tree, tasks: Sequence[tuple[Task, Task]]) -> bool:
        """A key that has gained a reducer, or has been added with one, starts empty."""
        is_written = self._sees_all and any(key in task.wrote for pair in tasks for task in pair)
        return (
            (old is MISSING or new is MISSING)
            and not is_written
            and (new if old is MISSING else old) in ([], {}, "", 0)
        )

    def _wrote_alike(self, key: str, old: Task, new: Task) -> bool:
        return self._likeness.are_alike(*(list(task.wrote[key]) if key in task.wrote else None for task in (old, new)))

    def _routes(self, within: NodePath, old: Step, new: Step) -> Iterator[Difference]:
        for source in dict.fromkeys(each.source for each in (*old.choices, *new.choices)) if self._sees_all else ():
            olds, news = ([each for each in step.choices if each.source == source] for step in (old, new))
            olds, news = (sorted(side, key=lambda each: each.target) for side in (olds, news))
            if [each.target for each in olds] != [each.target for each in news]:
                yield _other_route((*within, source), [each.target for each in olds], [each.target for each in news])
            for was, now in zip(olds, news, strict=True):
                if was.sent and now.sent and (changes := self._changes(was.target, was.sent[0], now.sent[0])):
                    yield Difference("route", (*within, source), f"sends something else to {was.target}", "", changes)
        if sorted(old.next) != sorted(new.next):
            yield _other_route((*within, *(task.node for task in old.tasks[:1])), old.next, new.next)

    def _changes(self, place: str, old: Tree, new: Tree) -> tuple[Change, ...]:
        return tuple(islice(self._likeness.changes(place, old, new), _MOST_CHANGES))


def _verb(did: bool, does: bool, began: str, ceased: str, changed: str) -> str:
    if did and does:
        return changed
    return began if does else ceased


def _asker(node: NodePath, task: Task) -> NodePath:
    halted = [inner for steps in task.subgraphs if steps[-1].kind == "halt" for inner in steps[-1].tasks]
    return _asker((*node, halted[0].node), halted[0]) if len(halted) == 1 else node


def _unchanged(before: Tree, after: Tree) -> int:
    return shared_prefix(before, after) if type(before) is type(after) is list else 0


def _other_route(node: NodePath, old: Sequence[str], new: Sequence[str]) -> Difference:
    was, now = _listed(old), _listed(new)
    return Difference("route", node, f"now leads to {now}, not {was}", changes=(("next", was, now),))


def _listed(nodes: Sequence[str]) -> str:
    counted = ((title_of(name), nodes.count(name)) for name in dict.fromkeys(nodes))
    return ", ".join(name if count == 1 else f"{name} ×{count}" for name, count in counted) or "END"
