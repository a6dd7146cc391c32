"""A transcript's calls, lent to requests that are the same but for generated ids and times."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from threading import RLock

from ...checkpoint.call_records import Request, Response
from ..calls.library import Library, Miss, Record, callee_of, is_only_code
from ..calls.matching import NormalizedRequest, key_of
from ..protocol.replay import Difference
from ..secrets import without_secrets
from ..transcripts.likeness import Likeness
from ..transcripts.transcript import Transcript, steps_within

_MOST_CHANGES = 6


class Records:
    """Only those of the step at hand are on offer, so a request cannot be given the reply to a later one."""

    def __init__(self, transcript: Transcript, likeness: Likeness) -> None:
        self._steps, self._likeness, self._lock = transcript.steps, likeness, RLock()
        self._offered: list[Record] = []
        self._next = 0
        self.lent = self.unlent = 0
        self.missed: Difference | None = None

    def offer_through(self, index: int) -> None:
        for _, step in steps_within(self._steps[self._next : index + 1]):
            for seat, (request, response) in ((task.seat, call) for task in step.tasks for call in task.calls):
                record = Record.of(request, response, seat)
                self._offered.append(record._replace(response=partial(self._with_todays_ids, response)))
        self._next = max(self._next, index + 1)

    def lend(
        self, request: Request, key: str = "", seat: str = "", use: Callable[[Record, Response], None] | None = None
    ) -> Response | Miss:
        """As `Library.lend` does."""
        key, miss = key or key_of(request), None
        with self._lock:
            for record in self._fitting(request, key, seat):
                self._offered = [each for each in self._offered if each is not record]
                found = Library([record._replace(key=key, source=key)]).lend(request, key, seat, use)
                if isinstance(found, Response):
                    self.lent += 1
                    return found
                miss = found
                self._offered.append(record)
            self.unlent += 1
            self.missed = self.missed or self._difference(request, miss)
        return miss or Miss(self.missed.title, self.missed.changes)

    def _fitting(self, request: Request, key: str, seat: str) -> Iterator[Record]:
        names = (request.name, without_secrets(request.name))
        named = sorted((each for each in self._offered if each.name in names), key=lambda each: each.seat != seat)
        yield from (each for each in named if each.key == key)
        tree = NormalizedRequest(request).tree
        yield from (
            each
            for each in named
            if each.key != key and self._likeness.are_alike(NormalizedRequest(each.request()).tree, tree)
        )

    def _with_todays_ids(self, response: Response) -> Response:
        reply, effects = self._likeness.renamed([response.reply, list(response.effects)])
        return response._replace(reply=reply, effects=effects)

    def _difference(self, request: Request, unusable: Miss | None) -> Difference:
        called, tree = callee_of(request.kind, request.name), NormalizedRequest(request).tree
        found = Difference("call", (), f"makes a call to {called} that was not recorded")
        if unusable:
            return replace(
                found, title=f"cannot be given the recorded reply of {called}. {unusable.reason.rstrip('.')}"
            )
        others = [each.request() for each in self._offered if each.request().kind == request.kind]
        others = [each for each in others if each.name == request.name or request.kind != "tool"][:12]
        apart = [
            tuple(islice(self._likeness.changes("", NormalizedRequest(each).tree, tree), _MOST_CHANGES))
            for each in others
        ]
        changes = min(apart, key=len, default=())
        if is_only_code(changes):
            return replace(found, title=f"calls {called}, whose code has changed since it was recorded")
        what = "prompt" if all(place.startswith("prompt") for place, _, _ in changes) else "request"
        return replace(found, title=f"sends another {what} to {called}", changes=changes) if changes else found
