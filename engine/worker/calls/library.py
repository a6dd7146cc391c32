"""The records that a replay draws on. Each is lent once, so a request that is made twice gets its replies in order."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from threading import Lock
from typing import NamedTuple, Protocol

from ...checkpoint.call_records import Call, Kind, Request, Response
from ...errors import HistoryError
from .matching import differences, is_comparable, key_of, renamed_ids
from .storing import revived, with_texts
from .switch import Refused, Reuse

_MOST_COMPARED, _MOST_DIFFERENCES = 12, 6


class Record(NamedTuple):
    """Its large parts are read only if they are needed."""

    key: str
    name: str
    request: Callable[[], Request]
    response: Callable[[], Response]
    seat: str = ""
    source: str = ""

    @classmethod
    def of(cls, request: Request, response: Response, seat: str = "") -> Record:
        return cls(key_of(request), request.name, lambda: request, lambda: response, seat)

    @classmethod
    def in_history(cls, call: Call, request: Callable[[Call], Request], response: Callable[[Call], Response]) -> Record:
        return cls(call.key, call.name, partial(request, call), partial(response, call), call.seat, call.source)


class Miss(NamedTuple):
    """Why no record serves a request."""

    reason: str
    differences: Sequence[tuple[str, str, str]] = ()
    """From the nearest record: each is a place, what it held and what it holds."""

    def describe(self, request: Request) -> str:
        changes = (f"\n  {place}: {was or 'nothing'} -> {now or 'nothing'}" for place, was, now in self.differences)
        return f"The call to {callee_of(request.kind, request.name)} has no record. {self.reason}{''.join(changes)}"


class UnusableRecord(Exception):
    """The request is the same, but the record will not do. The message says why."""


class Lender(Protocol):
    def lend(
        self, request: Request, key: str, seat: str = "", use: Callable[[Record, Response], None] | None = None
    ) -> Response | Miss: ...


class Library:
    def __init__(self, records: Iterable[Record]) -> None:
        self._records, self._lock = list(records), Lock()
        self._unlent: dict[str, list[Record]] = {}
        for record in self._records:
            self._unlent.setdefault(record.key, []).append(record)

    def __call__(self, request: Request) -> Reuse:
        """As a switch, it reuses or else refuses."""
        found = self.lend(request, key_of(request))
        if isinstance(found, Miss):
            raise Refused(found.describe(request))
        return Reuse(found)

    def lend(
        self, request: Request, key: str, seat: str = "", use: Callable[[Record, Response], None] | None = None
    ) -> Response | Miss:
        """Records from the same seat come first. `use` is shown the one chosen, and may raise `UnusableRecord`."""
        reason, unusable = "", []
        try:
            for record in self._take(key, seat):
                try:
                    response = _response_for(request, record)
                    if use:
                        use(record, response)
                    elif response.ending == "interrupted" or response.effects:
                        raise UnusableRecord(
                            "It has dealings with the graph or its store, which cannot be repeated here."
                        )
                except UnusableRecord as why:
                    reason = str(why)
                    unusable.append(record)
                else:
                    return response
        finally:
            with self._lock:
                self._unlent.get(key, [])[:0] = unusable
        return Miss(reason) if reason else self._miss(request, key, seat)

    def _take(self, key: str, seat: str) -> Iterator[Record]:
        while True:
            with self._lock:
                if not (unlent := self._unlent.get(key)):
                    return
                record = unlent.pop(next((index for index, each in enumerate(unlent) if each.seat == seat), 0))
            yield record

    def _miss(self, request: Request, key: str, seat: str) -> Miss:
        if key in self._unlent:
            return Miss("The same request was made before, and each of its recorded replies has been used.")
        related = [each for each in self._records if each.name == request.name or (seat and each.seat == seat)]
        related.sort(key=lambda each: (not self._unlent[each.key], each.seat != seat))
        others = [other for each in related[:_MOST_COMPARED] if (other := each.request()).kind == request.kind]
        if not others:
            return Miss("Nothing like it was recorded.")
        nearest = min((differences(other, request) for other in others), key=len)
        if is_only_code(nearest):
            return Miss("The project's code that it runs has changed.")
        count = f" in {len(nearest)} places" if len(nearest) > _MOST_DIFFERENCES else ""
        return Miss(f"It differs from the nearest record{count}:", nearest[:_MOST_DIFFERENCES])


def is_only_code(changes: Sequence[tuple[str, str, str]]) -> bool:
    return [place for place, _, _ in changes] == ["given.code"]


def callee_of(kind: Kind, name: str) -> str:
    return f"the {'tool' if kind == 'tool' else 'model'} {name}"


def _response_for(request: Request, record: Record) -> Response:
    response = record.response()
    if not is_comparable(request):
        raise UnusableRecord("A part of what it is given cannot be stored, and so cannot be compared.")
    # A hand-off returns the messages that it was given, and most commands name the call that they answer.
    if request.kind == "tool" and (ids := renamed_ids(record.request(), request)):
        fields = with_texts([response.reply, response.raised, list(response.effects)], lambda id: ids.get(id, id))
        response = response._replace(reply=fields[0], raised=fields[1], effects=fields[2])
    if response.ending == "failed" and response.raised is None:
        raise UnusableRecord("It was stopped before it replied.")
    try:
        revived([response.reply, response.raised])
    except HistoryError as error:
        raise UnusableRecord(f"Its reply cannot be restored. {str(error).partition(' Start from')[0]}") from error
    return response
