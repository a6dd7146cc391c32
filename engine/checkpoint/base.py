"""What a graph takes as its checkpointer."""

from __future__ import annotations

from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, NoReturn, TypeAlias, TypeVar

from ..constants import CONF

if TYPE_CHECKING:
    from .history import History

Checkpoint: TypeAlias = dict[str, Any]
CheckpointMetadata: TypeAlias = dict[str, Any]
Version = TypeVar("Version")
Saver = TypeVar("Saver", bound="BaseCheckpointSaver[Any]")

_WRITING_METHODS = ("put", "put_writes", "aput", "aput_writes")


class CheckpointTuple(NamedTuple):
    config: dict[str, Any]
    checkpoint: Checkpoint
    metadata: CheckpointMetadata
    parent_config: dict[str, Any] | None = None
    pending_writes: list[tuple[str, str, Any]] | None = None


def _absent(saver: object, *arguments: Any, **options: Any) -> NoReturn:
    raise NotImplementedError(
        "A saver's put, put_writes, copy_thread, delete_for_runs and prune are not supported: each checkpoint is "
        "stored against its parent. Use the graph's update_state, or the saver's delete_thread."
    )


class BaseCheckpointSaver(Generic[Version]):
    """A history, and the ways to read it without a graph. A subclass says how to open it."""

    describes = False
    """Whether a value that cannot be stored is described in history, in place of failing the step."""
    offload: Callable[..., Awaitable[Any]] | None = None
    """How an async run makes a call on the history, where it may not simply call."""

    def __init__(self, *, serde: Any = None) -> None:
        if serde is not None:
            raise NotImplementedError("Custom serializers are not supported: history is always tagged JSON.")
        if overridden := [name for name in _WRITING_METHODS if getattr(type(self), name) is not _absent]:
            raise NotImplementedError(
                f"{type(self).__name__} is not supported as a checkpointer: its {overridden[0]}() would never be "
                "called. Use InMemorySaver or SqliteSaver."
            )

    put = put_writes = aput = aput_writes = _absent
    copy_thread = delete_for_runs = prune = acopy_thread = adelete_for_runs = aprune = _absent

    @cached_property
    def history(self) -> History:
        raise NotImplementedError(
            f"{type(self).__name__} is not supported as a checkpointer. Use InMemorySaver or SqliteSaver."
        )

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
