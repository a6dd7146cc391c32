"""Lets a graph pass as a LangChain `Runnable` without inheriting from it, which would import LangChain."""

from __future__ import annotations

import sys
from typing import Any, NoReturn

from ..unsupported import refuse

_BORROWED = {
    *("astream_log", "transform", "atransform", "batch_as_completed", "abatch_as_completed"),
    *("as_tool", "assign", "bind", "config_specs", "get_prompts", "map", "pick", "pipe"),
    *("with_alisteners", "with_fallbacks", "with_listeners", "with_retry", "with_types"),
}


class RunnableLike:
    @property  # type: ignore[misc]
    def __class__(self) -> type:
        # `isinstance` reads this first, so the class is registered in time, whenever LangChain was imported.
        if runnable := getattr(sys.modules.get("langchain_core.runnables.base"), "Runnable", None):
            runnable.register(RunnableLike)
        return type(self)

    def as_runnable(self) -> Any:
        from .adapter import GraphRunnable

        return GraphRunnable(self)

    def __getattr__(self, name: str) -> Any:
        if name in _BORROWED:
            return getattr(self.as_runnable(), name)
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    def astream_events(self, input: Any, config: Any = None, *, version: str = "v2", **options: Any) -> Any:
        if version not in ("v1", "v2"):
            refuse(f"events of version {version!r}", "Use version='v2'.")
        return self.as_runnable().astream_events(input, config, version=version, **options)

    def stream_events(self, *arguments: Any, **options: Any) -> NoReturn:
        refuse("stream_events", "Use stream(), or astream_events(version='v2').")

    def __or__(self, other: Any) -> Any:
        return self.as_runnable() | other

    def __ror__(self, other: Any) -> Any:
        return other | self.as_runnable()

    def batch(self, inputs: list[Any], config: Any = None, *, return_exceptions: bool = False, **options: Any) -> Any:
        from concurrent.futures import ThreadPoolExecutor
        from contextvars import copy_context

        configs = _config_for_each(inputs, config)
        with ThreadPoolExecutor(_limit_in(configs)) as pool:
            calls = [
                pool.submit(copy_context().run, self.invoke, *pair, **options)
                for pair in zip(inputs, configs, strict=True)
            ]
        return [call.exception() if return_exceptions and call.exception() else call.result() for call in calls]

    async def abatch(
        self, inputs: list[Any], config: Any = None, *, return_exceptions: bool = False, **options: Any
    ) -> Any:
        import asyncio

        configs = _config_for_each(inputs, config)
        limit = asyncio.Semaphore(_limit_in(configs) or len(inputs))

        async def invoke(input: Any, config: Any) -> Any:
            async with limit:
                return await self.ainvoke(input, config, **options)

        return await asyncio.gather(*map(invoke, inputs, configs), return_exceptions=return_exceptions)


def _config_for_each(inputs: list[Any], config: Any) -> list[Any]:
    if not isinstance(config, (list, tuple)):
        return [config] * len(inputs)
    if len(config) != len(inputs):
        raise ValueError(f"There are {len(inputs)} inputs but {len(config)} configs. Give one, or one for each.")
    return list(config)


def _limit_in(configs: list[Any]) -> int | None:
    return configs[0].get("max_concurrency") if configs and configs[0] else None
