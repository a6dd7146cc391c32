"""When two requests are the same, and how they differ when they are not.

Ids are made anew in each run. So a message's own id is no part of a request, and the id of a tool call stands for its
place among the others, which still says which result answers which call.
"""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from hashlib import blake2b
from itertools import chain, count
from operator import attrgetter
from typing import Any, NamedTuple

from ...checkpoint.call_records import Request
from ...checkpoint.memo import Memo
from ...checkpoint.records import Tree
from .printed import without_call_details

NOT_SENT = ("response_metadata", "usage_metadata")
"""The fields of a message that only tell of the call that made it."""

_IDS = ("id", "tool_call_id", "tool_use_id", "call_id")
# Providers repeat the tool calls and the parsed content there, or only when they do not stream.
REPEATED = ("tool_calls", "parsed", "refusal")
_LABELS = {"chat": "prompt", "text": "prompt", "embedding": "text", "tool": "arguments"}
_MOST_SHOWN, _SHOWN_BEFORE = 120, 30


class NormalizedRequest:
    """A request with nothing in it that would differ between two runs of the same program."""

    def __init__(self, request: Request) -> None:
        self.message_ids: list[Any] = []
        self.call_ids: dict[str, int] = {request.call_id: 0} if request.call_id else {}
        self.tree = {
            "name": request.name,
            _LABELS[request.kind]: self._value(request.input),
            "tools": list(request.tools),
            "given" if request.kind == "tool" else "parameters": self._value(dict(request.parameters)),
        }

    def _value(self, tree: Tree) -> Tree:
        if type(tree) is list:
            return [self._value(item) for item in tree]
        if type(tree) is not dict:
            return without_call_details(tree) if type(tree) is str else tree
        if tree.get("$") == "message":
            return self._message(tree["v"])
        return {name: self._value(value) for name, value in tree.items() if name != "class" or "$" not in tree}

    def _message(self, fields: dict[str, Tree]) -> Tree:
        self.message_ids.append(fields.get("id"))
        kept = {name: value for name, value in fields.items() if name != "id" and name not in NOT_SENT}
        if extra := kept.pop("additional_kwargs", None):
            kept.update({f"additional_kwargs.{name}": each for name, each in extra.items() if name not in REPEATED})
        if type(kept.get("content")) is str:
            kept["content"] = without_call_details(kept["content"])
        for name in ("tool_calls", "invalid_tool_calls", "content"):
            if type(kept.get(name)) is list:
                kept[name] = [self._numbered(each) if type(each) is dict else each for each in kept[name]]
        return self._numbered(kept) if "tool_call_id" in kept else kept

    def _numbered(self, part: dict[str, Tree]) -> Tree:
        # The id in a block of another type names a file or a picture.
        if part.get("type") in ("file", "image", "audio", "video"):
            return part
        ids = self.call_ids
        return {
            name: ids.setdefault(value, len(ids)) if name in _IDS and type(value) is str else value
            for name, value in part.items()
            if name not in ("index", "partial_json")
        }


class _MessageKey(NamedTuple):
    """One normalized message of a prompt. Its tool calls are numbered among themselves, in the order of `ids`."""

    digest: str
    ids: Sequence[str]
    is_opaque: bool


def _message_key_of(message: Tree) -> _MessageKey:
    normalized = NormalizedRequest(Request("chat", "", message))
    return _MessageKey(_digest_of(normalized.tree), list(normalized.call_ids), _holds_opaque(message))


_message_keys_of = Memo(_message_key_of)


def key_of(request: Request) -> str:
    if request.kind != "chat" or type(request.input) is not list:
        return _digest_of(NormalizedRequest(request).tree)
    keys = _message_keys_of(request.input)
    ids = list(chain.from_iterable(map(attrgetter("ids"), keys)))
    # Any one of the places at which an id stands does as its number.
    numbers = map(dict(zip(ids, count())).get, ids)
    prompt = ["".join(map(attrgetter("digest"), keys)), *numbers]
    return _digest_of([NormalizedRequest(request._replace(input=None)).tree, prompt])


def is_comparable(request: Request) -> bool:
    """Not if a part of its input could only be described."""
    if request.kind != "chat" or type(request.input) is not list:
        return not _holds_opaque(request.input)
    return not any(map(attrgetter("is_opaque"), _message_keys_of(request.input)))


def _holds_opaque(tree: Tree) -> bool:
    return '{"$": "opaque"' in json.dumps(tree)


def _digest_of(tree: Tree) -> str:
    return blake2b(json.dumps(tree, sort_keys=True).encode(), digest_size=12).hexdigest()


def renamed_ids(then: Request, now: Request) -> dict[str, str]:
    """For two requests that are the same: each id of the first that is another in the second."""
    old, new = NormalizedRequest(then), NormalizedRequest(now)
    pairs = zip([*old.message_ids, *old.call_ids], [*new.message_ids, *new.call_ids], strict=False)
    return {before: after for before, after in pairs if before and after and before != after}


def differences(then: Request, now: Request) -> list[tuple[str, str, str]]:
    """Each is a place, what it held and what it holds. An empty text is for nothing."""
    return list(_differences("", NormalizedRequest(then).tree, NormalizedRequest(now).tree))


def _differences(place: str, old: Tree, new: Tree) -> Iterator[tuple[str, str, str]]:
    if type(old) is type(new) is dict:
        for name in {**old, **new}:
            within = place if name == "v" and "$" in old else f"{place}.{name}".lstrip(".")
            yield from _differences(within, old.get(name, ...), new.get(name, ...))
    elif type(old) is type(new) is list:
        before, after = ([json.dumps(item, sort_keys=True) for item in side] for side in (old, new))
        for change, start, stop, new_start, new_stop in SequenceMatcher(None, before, after).get_opcodes():
            for offset in range(max(stop - start, new_stop - new_start) if change != "equal" else 0):
                was = old[start + offset] if start + offset < stop else ...
                now = new[new_start + offset] if new_start + offset < new_stop else ...
                yield from _differences(f"{place}[{new_start + offset}]", was, now)
    elif type(old) is not type(new) or old != new:
        yield place, *shown_apart(_text(old), _text(new))


def shown_apart(was: str, now: str) -> tuple[str, str]:
    """Each text, from shortly before where they part."""
    alike = next((at for at, pair in enumerate(zip(was, now, strict=False)) if pair[0] != pair[1]), 0)
    start = max(alike - _SHOWN_BEFORE, 0) if max(len(was), len(now)) > _MOST_SHOWN else 0
    return _excerpt(was, start), _excerpt(now, start)


def _text(tree: Tree) -> str:
    return "" if tree is ... else json.dumps(tree, ensure_ascii=False)


def _excerpt(text: str, start: int) -> str:
    return ("…" if start else "") + text[start : start + _MOST_SHOWN] + ("…" if len(text) > start + _MOST_SHOWN else "")
