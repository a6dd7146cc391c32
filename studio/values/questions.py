"""Reads the value that a node passed to `interrupt()`: what it asks, and which answers to offer.

Without a schema this is a guess. Most nodes test their answer for truth, so anything but `false` may pass for
approval. Hence an answer that was guessed is never the only one on offer: "No" stands beside it.
"""

import re
from dataclasses import dataclass

from engine.checkpoint.records import Question
from studio.values.plain import plain
from studio.values.schema import resolve
from studio.values.tags import MISSING, Tree

_TITLE_KEYS = ("question", "prompt", "message", "instruction", "task", "description")
_OPTION_KEYS = ("options", "choices")
_MOST_BUTTONS = 8
# A long text asks at its start or its end, and the patterns take time by the square of its length.
_SEARCHED_AT_EACH_END = 1_000
_CONSENT = r"approv|confirm|proceed|continue|accept|allow|authori[sz]|ok(ay)?\b"
_ASKS_FOR_WORDS = re.compile(
    r"\b(what|which|who|whom|whose|when|where|why|how)\b[^.!?]*\?|^(enter|type|provide)\b", re.I
)
_ASKS_CONSENT = re.compile(rf"\b({_CONSENT})|(^|[.!?]\s+)(is|are|do|does|should|shall|may)\b[^.!?]*\?", re.I)
_SPELLED_OUT = re.compile(r"\b(y(?:es)?)['\"]?\s*(?:/|or)\s*['\"]?(no?)\b", re.I)

Button = tuple[str, Tree]
"""A label, and the answer that it sends."""
_YES: Button = ("Yes", True)
_NO: Button = ("No", False)


@dataclass(frozen=True)
class Asked:
    title: str
    details: Tree = None
    buttons: tuple[Button, ...] = ()
    draft: Tree = MISSING
    """The fields of a flat dict, offered for editing and sent back as the answer."""
    takes_typing: bool = True


def read_question(question: Question) -> Asked:
    title, rest = _title_and_rest(plain(question.value))
    if question.schema:
        schema = resolve(question.schema, question.schema)
        buttons = (_YES, _NO) if schema.get("type") == "boolean" else _buttons_for(schema.get("enum"))
        return Asked(title, rest, buttons, takes_typing=not buttons)
    fields = rest if isinstance(rest, dict) else {}
    for key in _OPTION_KEYS:
        if buttons := _buttons_for(fields.get(key)):
            return Asked(title, {name: item for name, item in fields.items() if name != key} or None, buttons)
    wording = title[:_SEARCHED_AT_EACH_END] + title[_SEARCHED_AT_EACH_END:][-_SEARCHED_AT_EACH_END:]
    if words := _SPELLED_OUT.search(wording):
        return Asked(title, rest, (("Yes", words[1].lower()), ("No", words[2].lower())))
    if _ASKS_FOR_WORDS.search(wording):
        return Asked(title, rest)
    if _is_a_draft(fields) and not _ASKS_CONSENT.search(wording):
        return Asked(title, None, (_NO,), fields)
    is_closed = fields or has_question_mark(title) or _ASKS_CONSENT.search(wording)
    return Asked(title, rest, (_YES, _NO) if is_closed else ())


def _title_and_rest(value: Tree) -> tuple[str, Tree]:
    if isinstance(value, str):
        return value, None
    key = next((key for key in _TITLE_KEYS if isinstance(value.get(key), str)), None) if type(value) is dict else None
    if key is None:
        return "Your answer", value
    return value[key], {name: item for name, item in value.items() if name != key} or None


def _buttons_for(options: Tree) -> tuple[Button, ...]:
    are_few_words = isinstance(options, list) and len(options) <= _MOST_BUTTONS and {*map(type, options)} == {str}
    return tuple((option, option) for option in options) if are_few_words else ()


def _is_a_draft(fields: dict[str, Tree]) -> bool:
    """A tick box would be a trap: the dict around `"approved": false` is still true."""
    are_simple = all(type(item) in (str, int, float) for item in fields.values())
    return bool(fields) and are_simple and not any(re.match(_CONSENT, name, re.I) for name in fields)


def has_question_mark(text: str) -> bool:
    """Chinese, Japanese and Arabic have their own."""
    return any(mark in text for mark in "?\N{FULLWIDTH QUESTION MARK}\N{ARABIC QUESTION MARK}")
