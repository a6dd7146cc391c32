"""Looks through a thread: for the steps where a text first appears, and for those that changed a key."""

from collections.abc import Iterator
from dataclasses import dataclass

from engine.checkpoint.differences import Patch
from engine.checkpoint.records import Tree
from studio.runner.threads.thread import Step, Thread
from studio.runner.why.patches import added_by, changes_at
from studio.values.changes import align
from studio.values.children import children, mentions
from studio.values.messages import is_message
from studio.values.tags import MISSING


@dataclass(frozen=True)
class Match:
    step: Step
    path: tuple[str | int, ...]
    value: Tree
    error: str | None = None
    """In the place of an expression's value."""


def matches_by_step(thread: Thread, text: str) -> Iterator[list[Match]]:
    """For each step on any branch, oldest first, the places that mention the text and did not a step earlier."""
    folded = text.casefold()
    for step in list(thread.steps.values()):
        # A subgraph's first values are those that it was handed.
        is_handed_down = step.outer and (step.parent is None or step.parent.is_input)
        changes = {} if is_handed_down else changes_at(thread, step)
        keys = [key for key, patch in changes.items() if _may_bring(patch, folded)]
        old = thread.values(step.parent) if keys and step.parent else {}
        yield [
            Match(step, path, value)
            for key in keys
            for path, value in _new_mentions((key,), old.get(key, MISSING), thread.values(step)[key], folded)
        ]


def changes_to(thread: Thread, key: str, steps: list[Step]) -> Iterator[list[Match]]:
    """For each step, the key's new value if the step changed it."""
    for step in steps:
        is_changed = not step.is_input and key in changes_at(thread, step)
        yield [Match(step, (key,), thread.values(step)[key])] if is_changed else []


def branch_through(step: Step) -> list[Step]:
    """The steps before and after one, oldest first."""
    return [each for each in step.tip().lineage() if not each.is_input][::-1]


def _may_bring(patch: Patch, folded: str) -> bool:
    try:
        return any(mentions(tree, folded) for tree in added_by(patch))
    except LookupError:
        return True


def _new_mentions(
    path: tuple[str | int, ...], old: Tree, new: Tree, folded: str
) -> Iterator[tuple[tuple[str | int, ...], Tree]]:
    if new is old or new is MISSING:
        return
    if children(new) is None or is_message(new):
        if mentions(new, folded) and (old is MISSING or not mentions(old, folded)):
            yield path, new
        return
    for name, before, after in align(old, new):
        if before is MISSING and isinstance(name, str) and folded in name.casefold():
            yield (*path, name), after
        elif before is not after:
            yield from _new_mentions((*path, name), before, after, folded)
