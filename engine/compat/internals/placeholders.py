"""Names that libraries need only in order to load: type hints, and the base classes of version 3 streams."""

from typing import Any, TypedDict

from typing_extensions import TypeVar

from ...unsupported import unsupported_class

Prompt = RunnableLike = StateSchemaType = SubgraphStatus = Any
ContextT = TypeVar("ContextT", default=None)
"""LangChain's generics need it to have a default, which the standard library cannot give before Python 3.13."""


class DeprecatedKwargs(TypedDict):
    pass


_WAY_OUT = "It belongs to version 3 streams. Use stream() or astream_events(version='v2')."

AsyncSubgraphRunStream = unsupported_class("AsyncSubgraphRunStream", _WAY_OUT)
StreamChannel = unsupported_class("StreamChannel", _WAY_OUT)
StreamTransformer = unsupported_class("StreamTransformer", _WAY_OUT)
SubgraphRunStream = unsupported_class("SubgraphRunStream", _WAY_OUT)
ToolCallTransformer = unsupported_class("ToolCallTransformer", _WAY_OUT)
_TasksLifecycleBase = unsupported_class("_TasksLifecycleBase", _WAY_OUT)
