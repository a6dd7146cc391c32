"""A true `Runnable` around a graph, from which the graph borrows the rest of LangChain's interface."""

from __future__ import annotations

from collections.abc import AsyncIterator, Iterator
from typing import Any

from langchain_core.runnables import Runnable, RunnableLambda, RunnableParallel


def coerced(target: Any) -> Runnable[Any, Any]:
    """A dict of runnables, or a generator function, as LangChain runs it."""
    return RunnableParallel(target) if isinstance(target, dict) else RunnableLambda(target)


class GraphRunnable(Runnable[Any, Any]):
    def __init__(self, graph: Any) -> None:
        self.graph = self.bound = graph
        self.name = graph.name

    def invoke(self, input: Any, config: Any = None, **options: Any) -> Any:
        return self.graph.invoke(input, config, **options)

    async def ainvoke(self, input: Any, config: Any = None, **options: Any) -> Any:
        return await self.graph.ainvoke(input, config, **options)

    def stream(self, input: Any, config: Any = None, **options: Any) -> Iterator[Any]:
        yield from self.graph.stream(input, config, **options)

    async def astream(self, input: Any, config: Any = None, **options: Any) -> AsyncIterator[Any]:
        async for chunk in self.graph.astream(input, config, **options):
            yield chunk

    @property
    def InputType(self) -> Any:
        return self.graph.InputType

    @property
    def OutputType(self) -> Any:
        return self.graph.OutputType

    def get_input_schema(self, config: Any = None) -> Any:
        return self.graph.get_input_schema(config)

    def get_output_schema(self, config: Any = None) -> Any:
        return self.graph.get_output_schema(config)

    def get_graph(self, config: Any = None) -> Any:
        return self.graph.get_graph(config)
