"""Messages that a program has printed into a prompt, as `f"{state['messages']}"` does."""

from __future__ import annotations

import re

_DEEPEST = 5


def _braces(depth: int) -> str:
    return r"\{[^{}]*" + (f"(?:{_braces(depth - 1)}[^{{}}]*)*" if depth else "") + r"\}"


_OF_THE_CALL = re.compile(
    rf"(?:'refusal': None(?=\}}))?(\}},? )response_metadata={_braces(_DEEPEST)}((?:,? name='[^']*')?)(?:,? id='[^']*')?"
    rf"|,? usage_metadata={_braces(_DEEPEST)}"
)


def without_call_details(text: str) -> str:
    """Their ids and metadata are new in each run, and differ with whether the reply was streamed."""
    return _OF_THE_CALL.sub(r"\1\2", text) if "response_metadata={" in text else text
