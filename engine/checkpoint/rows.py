"""How records are laid out in the body of a row: compact JSON, deflated where that pays."""

from __future__ import annotations

import json
import zlib
from collections.abc import Sequence
from functools import lru_cache
from itertools import starmap
from typing import Any, NamedTuple, TypeAlias

from .columns import MANY, with_columns, without_columns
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


def pack(text: str, *, masks_keys: bool = True) -> bytes:
    body = (masked(text) if masks_keys else text).encode("utf-8", "surrogatepass")
    is_worth_it = len(body) in _DEFLATED_SIZES and (len(body) < _LARGE or _is_repetitive(body))
    return zlib.compress(body, 1) if is_worth_it else body


def _is_repetitive(body: bytes) -> bool:
    middle = len(body) // 2
    return len(zlib.compress(body[middle : middle + _SAMPLE], 1)) * 2 < _SAMPLE


def unpack(body: bytes) -> str:
    return unmasked((body if body[:1] in b"[{" else _inflated(body)).decode("utf-8", "surrogatepass"))


def _inflated(body: bytes) -> bytes:
    """A damaged row could inflate a thousandfold, so this stops at the largest size that `pack` deflates."""
    inflater = zlib.decompressobj()
    content = inflater.decompress(body, _DEFLATED_SIZES.stop)
    if not inflater.eof:
        raise zlib.error("it is cut short, or inflates to more than a row can hold")
    return content


def checkpoint_text(checkpoint: Checkpoint, change: Patch) -> str:
    fields: list[Any] = [with_columns(change), *checkpoint[2:]]
    if len(checkpoint.routes) + len(checkpoint.held) >= MANY:
        fields[3:5] = map(_with_labels_once, (checkpoint.routes, checkpoint.held))
    while len(fields) > 4 and not fields[-1]:
        fields.pop()
    return to_json(fields)


def _with_labels_once(routes: Sequence[Route]) -> list[tuple[Any, ...]]:
    """A join's label names all of its sources. Later routes that have it give the place of the first."""
    firsts: dict[str | None, int] = {}
    return [
        (*route[:3], first, route.payload)
        if route.kind == "join" and (first := firsts.setdefault(route.label, place)) < place
        else route
        for place, route in enumerate(routes)
    ]


def read_row(ns: str, checkpoint_id: str, parent: str | None, body: bytes) -> Row:
    text = unpack(body)
    fields = _read_json_at(text)[0]
    fields[3] = _routes(fields[3])
    if len(fields) > 4:
        fields[4] = _routes(fields[4])
    if len(fields) > 5:
        fields[5] = list(starmap(Result, fields[5]))
    return Row(ns, Checkpoint(checkpoint_id, parent, *fields[1:]), _as_patch(fields[0]), len(text))


def _routes(stored: list[list[Any]]) -> list[Route]:
    routes: list[Route] = []
    for source, target, kind, given, payload in stored:
        fields = source, target, kind, routes[given].label if kind == "join" and type(given) is int else given
        routes.append(Route(*fields, payload) if payload else _shared_route(*fields))
    return routes


def read_link(parent: str | None, body: bytes) -> Link:
    text = unpack(body)
    # The change comes first, so the rest of the row need not be parsed.
    return parent, _as_patch(_read_json_at(text, 1)[0]), len(text)


def _as_patch(change: Any) -> Patch:
    if type(change) is list and change:
        return _as_patch(without_columns(change)) if change[0] == "#" else change
    if change is None:
        return None
    raise TypeError("its change is not a patch")


def progress_body(progress: Progress, *, masks_keys: bool = True) -> bytes:
    fields = {name: value for name, value in vars(progress).items() if value or name == "writes"}
    return pack(to_json(fields), masks_keys=masks_keys)


def read_progress(body: bytes) -> Progress:
    fields: dict[str, Any] = json.loads(unpack(body))
    fields["routes"] = [Route(*route) for route in fields.get("routes", ())]
    fields["questions"] = [Question(*question) for question in fields.get("questions", ())]
    return Progress(**fields)
