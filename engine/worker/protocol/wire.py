"""Every request and event, and their form between processes: one record to a line, as JSON."""

from __future__ import annotations

import json
from dataclasses import asdict
from typing import Any, TypeAlias, get_args

from .inquiries import Answer, Inquiry, TryNode
from .loading import LoadEvent, LoadRequest
from .replay import LoadForReplay, Play, Played
from .running import RunEvent, RunRequest
from .serving import ServingEvent, ServingRequest
from .settings import RunSettings

Request: TypeAlias = LoadRequest | RunRequest | Inquiry | TryNode | ServingRequest | LoadForReplay | Play
Event: TypeAlias = LoadEvent | RunEvent | Answer | ServingEvent | Played

GREETING = b"The Stepgraph worker speaks.\n"
"""Comes before the first event. An interpreter's start-up files may have printed anything until then."""
LONGEST_LINE = 256_000_000

_RECORDS = {record.__name__: record for record in (*get_args(Request), *get_args(Event))}


def to_line(record: Request | Event) -> bytes:
    return json.dumps([type(record).__name__, asdict(record)]).encode() + b"\n"


def request_from(record: Any, fields: dict[str, Any]) -> Any:
    nested = {"settings": RunSettings.from_fields(fields["settings"])} if "settings" in fields else {}
    return record(**fields | nested)


def from_line(line: bytes) -> tuple[Any, dict[str, Any]]:
    """The record's class and its fields."""
    name, fields = json.loads(line)
    return _RECORDS[name], fields
