"""Finds what history could only describe, so that a fork which must fail is refused before it ends a paused run."""

from studio.runner.threads.thread import Step, Thread
from studio.values.tags import Tree, tag_of


def why_unusable(thread: Thread, step: Step) -> str | None:
    for key, tree in thread.values(step).items():
        if what := _unstored_in(tree):
            return f"The key {key!r} held {what} at this step, which was not stored. The paused run is as it was."
    return None


def _unstored_in(tree: Tree) -> str | None:
    if tag_of(tree) == "opaque":
        return str(tree["v"])
    if not isinstance(tree, dict | list):
        return None
    parts = tree.values() if isinstance(tree, dict) else tree
    return next(filter(None, map(_unstored_in, parts)), None)
