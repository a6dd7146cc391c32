"""What a graph takes as its checkpointer."""

from __future__ import annotations

import os
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from importlib import import_module
from itertools import islice
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, NoReturn, TypeAlias, TypeVar

from ..constants import CONF
from ..errors import HistoryError, LangGraphFormatError

if TYPE_CHECKING:
    from ..pregel.graph import Pregel
    from .history import History

Checkpoint: TypeAlias = dict[str, Any]
CheckpointMetadata: TypeAlias = dict[str, Any]
ChannelVersions: TypeAlias = dict[str, str | int | float]
Version = TypeVar("Version")
Saver = TypeVar("Saver", bound="BaseCheckpointSaver[Any]")

FORMAT_VARIABLE = "STEPGRAPH_CHECKPOINT_FORMAT"
_WRITING_METHODS = ("put", "put_writes", "aput", "aput_writes")


class CheckpointTuple(NamedTuple):
    config: dict[str, Any]
    checkpoint: Checkpoint
    metadata: CheckpointMetadata
    parent_config: dict[str, Any] | None = None
    pending_writes: list[tuple[str, str, Any]] | None = None


def _absent(saver: object, *arguments: Any, **options: Any) -> NoReturn:
    raise NotImplementedError(
        "This saver's put, put_writes, copy_thread, delete_for_runs and prune are not supported: each checkpoint is "
        "stored against its parent. Use the graph's update_state, or the saver's delete_thread."
    )


class BaseCheckpointSaver(Generic[Version]):
    """A history, and the ways to read it without a graph. A subclass says how to open it.

    A subclass may instead have `put`, `put_writes`, `get_tuple` and `list` of its own, as LangGraph's savers do.
    """

    describes = False
    """Whether a value that cannot be stored is described in history, in place of failing the step."""
    keeps_threads_itself = False
    _given_serde: Any = None
    offload: Callable[..., Awaitable[Any]] | None = None
    """How an async run makes a call on the history, where it may not simply call."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.keeps_threads_itself = any(getattr(cls, name) is not _absent for name in _WRITING_METHODS)

    def __init__(self, *, serde: Any = None) -> None:
        if serde is not None:
            self.serde = self._given_serde = serde
        ours = [each for each in type(self).__mro__ if each.__module__.startswith(__name__.removesuffix("base"))]
        if self.keeps_threads_itself and len(ours) > 1:
            raise NotImplementedError(
                f"{type(self).__name__} is not supported as a checkpointer: its put() would never be called by "
                f"{ours[0].__name__}. Subclass BaseCheckpointSaver instead."
            )

    @cached_property
    def serde(self) -> Any:
        """LangGraph's serializer, for a subclass that keeps threads itself."""
        return import_module("langgraph.checkpoint.serde.jsonplus").JsonPlusSerializer()

    def get_next_version(self, current: Any, channel: None) -> Any:
        return 1 if current is None else current + 1

    put = put_writes = aput = aput_writes = _absent
    copy_thread = delete_for_runs = prune = acopy_thread = adelete_for_runs = aprune = _absent

    @cached_property
    def history(self) -> History:
        raise NotImplementedError(
            f"{type(self).__name__} is not supported as a checkpointer. Use InMemorySaver or SqliteSaver."
        )

    def history_for(self, root: Pregel, address: Mapping[str, Any]) -> History:
        """What one run, or one look at the state, reads and writes."""
        if self.history.foreign_saver is None:
            return self.history
        from ..foreign.history import SaverHistory

        return SaverHistory(self.history.foreign_saver, root, address)

    def _history_in(self, connection: Any) -> History:
        """A database that LangGraph began stays in its format, so that LangGraph can have it back."""
        from .history import History
        from .serde.jsonplus import is_stock

        asked = os.environ.get(FORMAT_VARIABLE) or "stepgraph"
        if asked not in ("stepgraph", "langgraph"):
            raise HistoryError(f"{FORMAT_VARIABLE} is {asked!r}. Set it to langgraph or stepgraph.")
        if asked == "stepgraph" and (self._given_serde is None or is_stock(self._given_serde)):
            with suppress(LangGraphFormatError):
                return History(connection, masks_keys=False)
        from ..foreign.history import ForeignHistory
        from ..foreign.installed import langgraphs_saver

        return ForeignHistory(langgraphs_saver(connection, self._given_serde))

    def get(self, config: Mapping[str, Any]) -> Checkpoint | None:
        found = self.get_tuple(config)
        return found.checkpoint if found else None

    def get_tuple(self, config: Mapping[str, Any]) -> CheckpointTuple | None:
        return next(self.list({CONF: {"checkpoint_ns": "", **config[CONF]}}, limit=1), None)

    def list(
        self,
        config: Mapping[str, Any] | None,
        *,
        filter: Mapping[str, Any] | None = None,
        before: Mapping[str, Any] | None = None,
        limit: int | None = None,
    ) -> Iterator[CheckpointTuple]:
        from .reading import checkpoint_tuples

        if (foreign_saver := self.history.foreign_saver) is not None:
            kept: Iterator[CheckpointTuple] = foreign_saver.list(config, filter=filter, before=before, limit=limit)
            return kept
        return islice(checkpoint_tuples(self.history, config[CONF] if config else {}, filter, before), limit)

    def delete_thread(self, thread_id: str) -> None:
        self.history.delete_thread(str(thread_id))

    async def aget(self, config: Mapping[str, Any]) -> Checkpoint | None:
        found: Checkpoint | None = await self.acall(self.get, config)
        return found

    async def aget_tuple(self, config: Mapping[str, Any]) -> CheckpointTuple | None:
        found: CheckpointTuple | None = await self.acall(self.get_tuple, config)
        return found

    async def alist(self, config: Mapping[str, Any] | None, **options: Any) -> AsyncIterator[CheckpointTuple]:
        for found in await self.acall(lambda: [*self.list(config, **options)]):
            yield found

    async def adelete_thread(self, thread_id: str) -> None:
        await self.acall(self.delete_thread, thread_id)

    async def acall(self, function: Callable[..., Any], *arguments: Any) -> Any:
        return await self.offload(function, *arguments) if self.offload else function(*arguments)

    def __enter__(self: Saver) -> Saver:
        return self

    def __exit__(self, *raised: object) -> None:
        return None

    async def __aenter__(self: Saver) -> Saver:
        return self

    async def __aexit__(self, *raised: object) -> None:
        return None
