"""Names that libraries need only in order to load: type hints, and the base classes of version 3 streams."""

from typing import Any, TypedDict

from typing_extensions import TypeVar

from ...absent import absent

Prompt = RunnableLike = StateSchemaType = SubgraphStatus = Any
ContextT = TypeVar("ContextT", default=None)
"""LangChain's generics need it to have a default, which the standard library cannot give before Python 3.13."""


class DeprecatedKwargs(TypedDict):
    pass


_WAY_OUT = "It belongs to version 3 streams. Use stream() or astream_events(version='v2')."

AsyncSubgraphRunStream = absent("AsyncSubgraphRunStream", _WAY_OUT)
StreamChannel = absent("StreamChannel", _WAY_OUT)
StreamTransformer = absent("StreamTransformer", _WAY_OUT)
SubgraphRunStream = absent("SubgraphRunStream", _WAY_OUT)
ToolCallTransformer = absent("ToolCallTransformer", _WAY_OUT)
_TasksLifecycleBase = absent("_TasksLifecycleBase", _WAY_OUT)
