"""The silent mistakes that a worker noted on a thread's tasks, read back from history."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from engine.worker.protocol.faults import Mistake
from studio.runner.adapters import adapter_for
from studio.runner.threads.tasks import TaskRecord
from studio.runner.threads.thread import Step


@dataclass(frozen=True)
class Sighting:
    mistake: Mistake
    step: Step


def sightings_at(steps: Iterable[Step]) -> list[Sighting]:
    return [
        Sighting(mistake, step)
        for step in steps
        for result in step.checkpoint.results
        if result.notes and step.checkpoint.source == "loop"
        for mistake in _noted_in(result.notes)
    ]


def sightings_among(pending: Iterable[TaskRecord]) -> list[Sighting]:
    """Those of tasks whose step has not been committed."""
    return [Sighting(mistake, task.before) for task in pending for mistake in _noted_in(task.notes)]


def once_each(sightings: Iterable[Sighting]) -> list[Sighting]:
    """The first of each cause."""
    firsts: dict[object, Sighting] = {}
    for each in sightings:
        firsts.setdefault((each.mistake.kind, each.mistake.node, each.mistake.key), each)
    return list(firsts.values())


def leads_to(step: Step, tip: Step) -> bool:
    """Whether a step, at any depth, is on the way to the end of a branch of the outermost graph."""
    if step.outer:
        caller = step.outermost
        after = next((child for child in caller.children if child.id > step.id), None)
        return leads_to(after, tip) if after else caller is tip
    reached: Step | None = tip
    while reached and reached.branch is not step.branch:
        reached = reached.branch.steps[0].parent
    return reached is not None and step.id <= reached.id


def _noted_in(notes: Mapping[str, Any]) -> list[Mistake]:
    return [adapter_for(Mistake).validate_python(each) for each in notes.get("mistakes", ())]
