"""Converts the values inside routes and inside a task's progress, between live ones and trees."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from .decoder import decode
from .records import Progress, Route


def live_progress(stored: Progress) -> Progress:
    writes = stored.writes and [(key, decode(tree)) for key, tree in stored.writes]
    return replace(converted(stored, decode), writes=writes, routes=live_routes(stored.routes))


def live_routes(routes: Iterable[Route]) -> list[Route]:
    return [route._replace(payload=tuple(map(decode, route.payload))) for route in routes]


def converted(progress: Progress, convert: Callable[[Any], Any]) -> Progress:
    """A copy with its questions, answers and finished calls converted."""
    return replace(
        progress,
        questions=[question._replace(value=convert(question.value)) for question in progress.questions],
        answers={name: convert(answer) for name, answer in progress.answers.items()},
        calls={name: convert(result) for name, result in progress.calls.items()},
        subgraphs=dict(progress.subgraphs),
        memory=dict(progress.memory),
    )
