"""Keeps secrets out of a test's file, and gives a test stand-ins for them, so that it needs no key and no `.env`.

A secret's place is taken by its variable's name in brackets. That is also the value that the variable is given when the
test runs, so code that copies it into the state or a prompt does just as was recorded.
"""

import json
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from engine.secret_names import SECRET_NAME, SHORTEST_SECRET, SUSPECT_VARIABLE, hidden, secrets_among
from engine.worker.protocol.settings import RunSettings
from engine.worker.transcripts.document import document_of
from engine.worker.transcripts.transcript import Choice, Step, Task, Transcript

# These choose what the code does, and so a test must run with the same.
_HARMLESS = re.compile(r"(MODEL|PROVIDER|VERSION|REGION|DEPLOYMENT|LANGUAGE|LOCALE|MODE|ENV|LEVEL)(_NAME|_ID)?$")
# These name parts of the graph, which a variable's value may happen to spell.
_NAMES = ("node", "as_node", "keys", "next")
_WITHOUT_TRACING = dict.fromkeys(("LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING_V2"), "false")


def without_secrets(transcript: Transcript, variables: Mapping[str, str]) -> Transcript:
    """`variables` are the project's. Those that the transcript lists already stay as they are."""
    listed = {name: value if _may_be_shown(name, value) else None for name, value in variables.items()}
    secrets = {name: value for name, value in os.environ.items() if SUSPECT_VARIABLE.search(name)}
    secrets |= {name: variables[name] for name, value in listed.items() if value is None}
    written = document_of(transcript)["steps"]
    stand_ins = {value: hidden(value) for value in _named_like_secrets(written, is_secret=False)}
    stand_ins |= {value: hidden(value) for value in secrets_among([*os.environ.items(), *variables.items()])}
    stand_ins |= {value: f"[{name}]" for name, value in secrets.items()}
    stand_ins = {value: name for value, name in stand_ins.items() if len(value) >= SHORTEST_SECRET and value != name}
    text = json.dumps(written)
    # A client may have found its key in the shell's own environment.
    used = (
        name
        for name, value in secrets.items()
        if name.endswith("API_KEY") or f"[{name}]" in text or (value in stand_ins and value in text)
    )
    listed = {**dict.fromkeys(used), **listed, **transcript.variables}
    steps = _Hiding(stand_ins).within(transcript.steps) if stand_ins else transcript.steps
    return replace(transcript, steps=steps, variables=dict(sorted(listed.items())))


def environment_for(listed: Mapping[str, str | None], variables: Mapping[str, str], *, is_live: bool) -> dict[str, str]:
    """A withheld value that is no key, such as a path, is taken from `.env` where there is one."""
    real = {**os.environ, **variables}
    withheld = {name: f"[{name}]" for name, value in listed.items() if value is None}
    stand_ins = {name: text for name, text in withheld.items() if name not in real or (_is_key(name) and not is_live)}
    shown = {name: value for name, value in listed.items() if value is not None}
    return {**variables, **shown, **stand_ins, **_WITHOUT_TRACING}


def _is_key(name: str) -> bool:
    """For a project's own variables, where PWD is a password and not the shell's folder."""
    return bool(SUSPECT_VARIABLE.search(name)) or name.upper() == "PWD"


def _may_be_shown(name: str, value: str) -> bool:
    return not _is_key(name) and (len(value) < SHORTEST_SECRET or bool(_HARMLESS.search(name) and "@" not in value))


def _named_like_secrets(tree: Any, is_secret: bool) -> Iterator[str]:
    if isinstance(tree, dict):
        for name, value in tree.items():
            # The state's keys are followed by the word for their change.
            yield from _named_like_secrets(value, is_secret if name == "set" else bool(SECRET_NAME.search(name)))
    elif isinstance(tree, list):
        for item in tree:
            yield from _named_like_secrets(item, False)
    elif is_secret and isinstance(tree, str):
        yield tree


class _Hiding:
    """It works on whole values, since the patches in a file count characters. Parts that were shared stay shared."""

    def __init__(self, stand_ins: Mapping[str, str]) -> None:
        self._stand_ins, self._done = stand_ins, dict[int, Any]()
        self._pattern = re.compile("|".join(map(re.escape, sorted(stand_ins, key=len, reverse=True))))

    def within(self, part: Any) -> Any:
        if id(part) not in self._done:
            self._done[id(part)] = self._copy_of(part)
        return self._done[id(part)]

    def _inside(self, field: Any) -> Any:
        return (
            {key: self.within(each) for key, each in field.items()} if isinstance(field, dict) else self.within(field)
        )

    def _copy_of(self, part: Any) -> Any:
        if isinstance(part, str):
            return self._pattern.sub(lambda found: self._stand_ins[found[0]], part)
        if isinstance(part, dict):
            return {self.within(name): self.within(value) for name, value in part.items()}
        if isinstance(part, Choice):
            return part._replace(sent=self.within(part.sent))
        if isinstance(part, list | tuple):
            return getattr(part, "_make", type(part))(map(self.within, part))
        if isinstance(part, Step | Task | RunSettings):
            fields = {name: value for name, value in vars(part).items() if name not in _NAMES}
            return replace(part, **{name: self._inside(value) for name, value in fields.items()})
        return part
