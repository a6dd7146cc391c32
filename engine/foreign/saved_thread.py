"""One thread in a saver, read as far as it is asked for, and made sense of with the graph that is running."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from ..channels.delta import DeltaChannel
from ..channels.topic import Topic
from ..checkpoint.decoder import decode
from ..checkpoint.records import Route, Tree
from ..constants import CONF, MISSING, START
from ..errors import HistoryError
from .calls import call, listed
from .layout import CALLER, Stored, is_key
from .translation import Translation
from .values import as_tree, stored_from

if TYPE_CHECKING:
    from ..pregel.program import Program

_FIRST_PAGE, _LARGEST_PAGE = 4, 256


class SavedThread(Translation):
    """It remembers what it has read, so it serves for one run or one look at history, and no longer."""

    def __init__(self, saver: Any, address: Mapping[str, Any], program_at: Callable[[str], Program | None]) -> None:
        self.saver, self._address, self._program_at = saver, address, program_at
        self._read: dict[tuple[str, str | None], Stored | None] = {}

    def config(self, ns: str, checkpoint: str | None) -> dict[str, Any]:
        named = {"checkpoint_id": checkpoint} if checkpoint else {}
        return {CONF: {**self._address, "checkpoint_ns": ns, **named}}

    def stored(self, ns: str, checkpoint: str | None) -> Stored | None:
        stored: Stored | None = self._read.get((ns, checkpoint), MISSING)
        if stored is MISSING:
            found = call(self.saver, "get_tuple", self.config(ns, checkpoint))
            # A saver that keeps only the latest checkpoint gives that one, whichever is asked for.
            is_wanted = found and checkpoint in (None, found.checkpoint["id"])
            stored = self._read[ns, checkpoint] = self._keep(found) if is_wanted else None
        return stored

    def page(self, ns: str, size: int, before: str | None) -> list[Stored]:
        found = listed(self.saver, self.config(ns, None), before and self.config(ns, before), size)
        return [self._keep(each) for each in found if not before or each.checkpoint["id"] < before]

    def newest_first(self, ns: str) -> Iterator[Stored]:
        page, size = [latest] if (latest := self.stored(ns, None)) else [], _FIRST_PAGE
        while page:
            yield from page
            page, size = self.page(ns, size, page[-1].id), min(size * 4, _LARGEST_PAGE)

    def forget(self, ns: str, checkpoint: str | None) -> None:
        """The checkpoint has been written to, or has been given a child."""
        self._read.pop((ns, checkpoint), None)
        self._read.pop((ns, None), None)

    def entry(self, ns: str) -> str:
        program = self._program_at(ns)
        return program.entry if program else START

    def joins(self, ns: str) -> Collection[str]:
        program = self._program_at(ns)
        return program.joins if program else ()

    def described(self, ns: str, route: Route) -> Route | None:
        program = self._program_at(ns)
        node = program.nodes.get(route.source) if program else None
        if node and not route.payload and any(edge[:3] == route[:3] for edge in node.edges):
            return route
        return route._replace(kind="router") if node and node.routers else None

    def values(self, stored: Stored) -> dict[str, Tree]:
        values = {key: tree for key, tree in stored.channels.items() if is_key(key)}
        for key, tree in values.items():
            if type(tree).__name__ == "_TranscriptRef":
                raise HistoryError(f"The key {key!r} is stored as a transcript, which Stepgraph's engine cannot read.")
        program = self._program_at(stored.ns)
        if program is None:
            return values
        state = program.state
        for key, channel in state.channels.items():
            if isinstance(channel, DeltaChannel) and key not in values and key in stored.versions:
                values[key] = as_tree(self._replayed(stored, key, channel))
            elif isinstance(channel, Topic) and not values.get(key, True):
                del values[key]
        values = {**{key: as_tree(value) for key, value in state.initial().items()}, **values}
        # The update of a `Command` stays beside the checkpoint on which it was given, until the step is committed.
        if writes := [(key, decode(tree)) for task, key, tree in stored.writes if task == CALLER and is_key(key)]:
            updated = state.apply({key: decode(tree) for key, tree in values.items()}, writes, ends_step=False)
            return {key: as_tree(value) for key, value in updated.items()}
        return values

    def _replayed(self, stored: Stored, key: str, channel: DeltaChannel[Any]) -> Any:
        """LangGraph stores such a key whole only now and then, and otherwise leaves just the writes to it."""
        steps, value = [], channel.initial()
        while parent := self.parent_of(stored):
            steps.append([decode(tree) for _, name, tree in parent.writes if name == key])
            if key in parent.channels:
                value = decode(parent.channels[key])
                break
            stored = parent
        for writes in filter(None, reversed(steps)):
            value = channel.fold(value, writes)
        return value

    def _keep(self, found: Any) -> Stored:
        stored = stored_from(found)
        # Each holds a whole state, so a long history must not stay in memory.
        if len(self._read) > _LARGEST_PAGE * 4:
            self._read.clear()
        self._read[stored.ns, stored.id] = stored
        return stored
