"""How records are laid out in the body of a row: compact JSON, deflated where that pays."""

from __future__ import annotations

import json
import zlib
from functools import lru_cache
from itertools import starmap
from typing import Any, NamedTuple, TypeAlias

from .columns import with_columns, without_columns
from .differences import Patch
from .masks import masked, unmasked
from .records import Checkpoint, Progress, Question, Result, Route

# Below these sizes there is nothing to gain; above them, deflating would hold up the step.
_DEFLATED_SIZES = range(900, 200_000)
# From here on, deflating prose takes longer than all the rest of a step, and does not even halve it.
_LARGE, _SAMPLE = 6_000, 600

to_json = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":")).encode
_read_json_at = json.JSONDecoder().raw_decode
# A long thread takes the same few routes thousands of times.
_shared_route = lru_cache(maxsize=1024)(Route)

Link: TypeAlias = tuple[str | None, Patch, int]
"""As much of a row as it takes to rebuild the state: its parent, its change and its weight."""


class Row(NamedTuple):
    """A stored checkpoint, with what turns its parent's values into its own."""

    ns: str
    checkpoint: Checkpoint
    change: Patch
    weight: int
    """What it costs to read, in bytes of JSON."""

    @property
    def whole(self) -> bool:
        return is_whole(self.change)


def is_whole(change: Patch) -> bool:
    return change is not None and change[0] == "="


def pack(text: str) -> bytes:
    body = masked(text).encode("utf-8", "surrogatepass")
    is_worth_it = len(body) in _DEFLATED_SIZES and (len(body) < _LARGE or _is_repetitive(body))
    return zlib.compress(body, 1) if is_worth_it else body


def _is_repetitive(body: bytes) -> bool:
    middle = len(body) // 2
    return len(zlib.compress(body[middle : middle + _SAMPLE], 1)) * 2 < _SAMPLE


def unpack(body: bytes) -> str:
    return unmasked((body if body[:1] in b"[{" else zlib.decompress(body)).decode("utf-8", "surrogatepass"))


def checkpoint_text(checkpoint: Checkpoint, change: Patch) -> str:
    fields = [with_columns(change), *checkpoint[2:]]
    while len(fields) > 4 and not fields[-1]:
        fields.pop()
    return to_json(fields)


def read_row(ns: str, checkpoint_id: str, parent: str | None, body: bytes) -> Row:
    text = unpack(body)
    fields = _read_json_at(text)[0]
    fields[3] = list(starmap(_route, fields[3]))
    if len(fields) > 4:
        fields[4] = list(starmap(_route, fields[4]))
    if len(fields) > 5:
        fields[5] = list(starmap(Result, fields[5]))
    return Row(ns, Checkpoint(checkpoint_id, parent, *fields[1:]), _as_patch(fields[0]), len(text))


def _route(source: str, target: str, kind: str, label: str | None, payload: list[Any]) -> Route:
    return Route(source, target, kind, label, payload) if payload else _shared_route(source, target, kind, label)


def read_link(parent: str | None, body: bytes) -> Link:
    text = unpack(body)
    # The change comes first, so the rest of the row need not be parsed.
    return parent, _as_patch(_read_json_at(text, 1)[0]), len(text)


def _as_patch(change: Any) -> Patch:
    if type(change) is list and change[:1] == ["#"]:
        change = without_columns(change)
    if change is None or (type(change) is list and change):
        return change
    raise TypeError("its change is not a patch")


def progress_body(progress: Progress) -> bytes:
    return pack(to_json({name: value for name, value in vars(progress).items() if value or name == "writes"}))


def read_progress(body: bytes) -> Progress:
    fields: dict[str, Any] = json.loads(unpack(body))
    fields["routes"] = [Route(*route) for route in fields.get("routes", ())]
    fields["questions"] = [Question(*question) for question in fields.get("questions", ())]
    return Progress(**fields)
