"""Reads the value that a node passed to `interrupt()`: what it asks, and what an answer might start from."""

from dataclasses import dataclass

from engine.checkpoint.records import Question
from studio.values.plain import plain
from studio.values.tags import MISSING, Tree

_TITLE_KEYS = ("question", "prompt", "message", "instruction", "task", "description")


@dataclass(frozen=True)
class Asked:
    title: str
    details: Tree = None
    draft: Tree = MISSING
    """The fields of a flat dict are offered for editing, and sent back as the answer."""


def read_question(question: Question) -> Asked:
    value = plain(question.value)
    if isinstance(value, str):
        return Asked(value)
    if not isinstance(value, dict):
        return Asked("What is your answer?", value)
    key = next((key for key in _TITLE_KEYS if isinstance(value.get(key), str)), None)
    rest = {name: item for name, item in value.items() if name != key}
    title = value[key] if key else "What is your answer?"
    if rest and not question.schema and not any(isinstance(item, (dict, list)) for item in rest.values()):
        return Asked(title, draft=rest)
    return Asked(title, rest or None)
