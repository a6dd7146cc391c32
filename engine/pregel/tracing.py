"""Reports a run to LangChain's callbacks, as a chain that holds a chain for each node. Costs nothing without them."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

from ..constants import TAG_HIDDEN
from .action import is_runnable
from .drivers import Call, Procedure, sync_or_async
from .frame import Frame
from .policies import TracePolicy
from .program import Node, Router

if TYPE_CHECKING:
    from .loop import Run

_TRACING_SWITCHES = ("LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING_V2")


def trace_of(run: Run) -> Trace | None:
    if run.settings.config.get("callbacks") or (bool(run.outer.trace) if run.outer else _is_traced_from_outside()):
        return Trace(run)
    return None


def _is_traced_from_outside() -> bool:
    """Whether the user has switched on LangSmith, or is inside one of LangChain's tracing contexts."""
    if "langchain_core" not in sys.modules:
        return False
    contexts = sys.modules.get("langchain_core.tracers.context")
    # Another run's thread may be halfway through importing it.
    variables = (getattr(contexts, name, None) for name in ("tracing_v2_callback_var", "run_collector_var"))
    if contexts and any(variable and variable.get() for variable in variables):
        return True
    return any(os.environ.get(name, "").lower() == "true" for name in _TRACING_SWITCHES)


class Span:
    def __init__(self, manager: Any) -> None:
        self.manager = manager

    def fail(self, error: BaseException) -> Call:
        return sync_or_async(self.manager.on_chain_error, error)

    def end(self, output: Any) -> Call:
        return sync_or_async(self.manager.on_chain_end, output)

    def _taps(self) -> Iterator[Any]:
        """The handlers behind `astream_events` and `astream_log`, which want to see output as a stream."""
        return (handler for handler in self.manager.handlers if hasattr(handler, "tap_output_aiter"))

    def finish(self, output: Any) -> Procedure[None]:
        yield self.stream, self.astream, (output,)
        yield self.end(output)

    def stream(self, chunk: Any) -> None:
        for handler in self._taps():
            list(handler.tap_output_iter(self.manager.run_id, iter([chunk])))

    async def astream(self, chunk: Any) -> None:
        async def chunks() -> Any:
            yield chunk

        for handler in self._taps():
            async for _ in handler.tap_output_aiter(self.manager.run_id, chunks()):
                pass


class Trace:
    def __init__(self, run: Run) -> None:
        self._run = run
        self.span: Span | None = None

    def start_graph(self, input: Any) -> Procedure[None]:
        settings = self._run.settings
        name = settings.run_name or self._run.graph.name
        self.span = yield from self._start(settings.config, name, input, settings.run_id)

    def fail_graph(self, error: BaseException) -> Call:
        assert self.span
        return self.span.fail(error)

    def finish_graph(self) -> Call:
        assert self.span
        run = self._run
        return self.span.end(run.read(run.program.output.keys))

    def start_node(self, frame: Frame, node: Node, input: Any) -> Procedure[Span]:
        assert self.span
        parent = (frame.task.caller and frame.task.caller.span) or self.span
        callbacks = parent.manager.get_child(f"graph:step:{self._run.checkpoint.step + 1}")
        if node.action is None:
            callbacks.add_tags([TAG_HIDDEN])
        span = yield from self._start({**frame.config, "callbacks": callbacks}, node.name, input, policy=node.trace)
        _call_under(frame, span.manager.get_child("seq:step:1"))
        frame.span = span
        return span

    def call_router(self, frame: Frame, router: Router, input: Any) -> Procedure[Any]:
        node, parent = frame.task.node, frame.span or self.span
        # LangGraph runs a node as a sequence: its action if it has one, its writes, and then its routers.
        place = node.routers.index(router) + (3 if node.action else 2)
        callbacks = parent.manager.get_child(f"seq:step:{place}") if parent else frame.config.get("callbacks")
        if is_runnable(router.action.target):
            _call_under(frame, callbacks)
            return (yield router.action.call, router.action.acall, (input, frame))
        span = yield from self._start({**frame.config, "callbacks": callbacks}, router.name, input)
        _call_under(frame, span.manager.get_child())
        try:
            answer = yield router.action.call, router.action.acall, (input, frame)
        except BaseException as error:
            yield span.fail(error)
            raise
        yield span.end(answer)
        return answer

    def _start(
        self, config: dict[str, Any], name: str, input: Any, run_id: Any = None, policy: TracePolicy | None = None
    ) -> Procedure[Span]:
        from langchain_core.callbacks import AsyncCallbackManager, CallbackManager

        manager = (AsyncCallbackManager if self._run.is_async else CallbackManager).configure(
            config.get("callbacks"), inheritable_tags=config.get("tags"), inheritable_metadata=config["metadata"]
        )
        if policy:
            from ..interop.tracers import under_policy

            manager.handlers = [under_policy(handler, policy) for handler in manager.handlers]
        return Span((yield sync_or_async(partial(manager.on_chain_start, None, input, name=name, run_id=run_id))))


def _call_under(frame: Frame, callbacks: Any) -> None:
    frame.callbacks = frame.config["callbacks"] = callbacks
