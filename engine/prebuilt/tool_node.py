"""`ToolNode`: runs the tools that a model called, in parallel.

Inside a graph, each call runs in a frame of its own, and its reply is saved with the task's progress. So when one tool
interrupts or fails and the node runs again, the calls that had finished are not made twice.
"""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextvars import copy_context
from dataclasses import dataclass, replace
from functools import partial
from hashlib import blake2b
from typing import Any, Literal, TypeAlias, TypedDict

from langchain_core.messages import AIMessage, ToolCall, ToolMessage
from langchain_core.runnables import Runnable, RunnableConfig, ensure_config
from langchain_core.tools import BaseTool
from langchain_core.tools import tool as make_tool
from pydantic import ValidationError

from ..constants import CONF
from ..errors import is_invalid_resume
from ..pregel.drivers import Procedure, adrive, drive, sync_or_async
from ..pregel.frame import FRAME_KEY, Frame, active_frame
from ..pregel.job_pools import AsyncJobPool, ThreadJobPool
from ..pregel.parts import in_context, once, raise_together
from ..runtime import Runtime
from ..types import Command
from .conditions import messages_in, tools_condition
from .injection import InjectedState, InjectedStore, Injection, ToolRuntime
from .tool_errors import (
    INVALID_TOOL_NAME_ERROR_TEMPLATE,
    TOOL_CALL_ERROR_TEMPLATE,
    TOOL_INVOCATION_ERROR_TEMPLATE,
    ErrorHandling,
    ToolInvocationError,
    explain,
    report_bad_arguments,
)
from .tool_replies import Replies, msg_content_output

__all__ = [
    "INVALID_TOOL_NAME_ERROR_TEMPLATE",
    "TOOL_CALL_ERROR_TEMPLATE",
    "TOOL_INVOCATION_ERROR_TEMPLATE",
    "AsyncToolCallWrapper",
    "InjectedState",
    "InjectedStore",
    "ToolCallRequest",
    "ToolCallWithContext",
    "ToolCallWrapper",
    "ToolInvocationError",
    "ToolNode",
    "ToolRuntime",
    "msg_content_output",
    "tools_condition",
]


@dataclass
class ToolCallRequest:
    """One call, as a wrapper sees it. `tool` is None if the model named one that the node does not have."""

    tool_call: ToolCall
    tool: BaseTool | None
    state: Any
    runtime: ToolRuntime

    def override(self, **overrides: Any) -> ToolCallRequest:
        return replace(self, **overrides)


Reply: TypeAlias = ToolMessage | Command[Any]
ToolCallWrapper: TypeAlias = Callable[[ToolCallRequest, Callable[[ToolCallRequest], Reply]], Reply]
AsyncToolCallWrapper: TypeAlias = Callable[
    [ToolCallRequest, Callable[[ToolCallRequest], Awaitable[Reply]]], Awaitable[Reply]
]
ToolCallWithContext = TypedDict(
    "ToolCallWithContext", {"__type": Literal["tool_call_with_context"], "tool_call": ToolCall, "state": Any}
)


@dataclass
class _Job:
    request: ToolCallRequest
    replies: Replies
    frame: Frame | None
    reply: Any = None
    raised: BaseException | None = None
    key: str = ""
    """The key of this call's reply in the task's saved progress."""


class ToolNode(Runnable[Any, Any]):
    """Takes a state with messages, a list of messages, or a list of tool calls. It also works outside a graph."""

    def __init__(
        self,
        tools: Sequence[BaseTool | Callable[..., Any]],
        *,
        name: str = "tools",
        tags: list[str] | None = None,
        handle_tool_errors: ErrorHandling = report_bad_arguments,
        messages_key: str = "messages",
        wrap_tool_call: ToolCallWrapper | None = None,
        awrap_tool_call: AsyncToolCallWrapper | None = None,
    ) -> None:
        self.name, self.tags = name, tags
        made = (each if isinstance(each, BaseTool) else make_tool(each) for each in tools)
        self.tools_by_name: dict[str, BaseTool] = {tool.name: tool for tool in made}
        self._injections = {name: Injection(tool) for name, tool in self.tools_by_name.items()}
        self._handle_tool_errors, self._messages_key = handle_tool_errors, messages_key
        self._wrap_tool_call, self._awrap_tool_call = wrap_tool_call, awrap_tool_call

    @property
    def is_only_async(self) -> bool:
        """Whether a tool or the wrapper has no sync form, so that the graph needs `ainvoke` or `astream`."""
        if self._awrap_tool_call and not self._wrap_tool_call:
            return True
        return any(getattr(tool, "func", True) is None for tool in self.tools_by_name.values())

    def invoke(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> Any:
        return drive(self._run(input, ensure_config(config), ThreadJobPool))

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> Any:
        return await adrive(self._run(input, ensure_config(config), AsyncJobPool))

    def _run(self, input: Any, config: Any, pool_type: Any) -> Procedure[Any]:
        frame: Frame | None = active_frame.get() or config[CONF].get(FRAME_KEY)
        calls, state, replies = self._read(input, frame)
        parts = self._parts_of(frame, calls) if frame else [None] * len(calls)
        jobs = [
            _Job(self._request(call, state, config, part), replies, part)
            for call, part in zip(calls, parts, strict=True)
        ]
        if len(jobs) == 1:
            yield from self._work(jobs[0])
        else:
            pool, running = pool_type(jobs, self._work, config.get("max_concurrency")), len(jobs)
            try:
                while running:
                    running -= len((yield sync_or_async(pool.collect)))
            finally:
                yield sync_or_async(pool.shut_down)
        raise_together([job.raised for job in jobs if job.raised])
        # If the node that called this one starts again, it means to call the tools again.
        if frame:
            for job in jobs:
                del frame.task.calls[job.key]
        return replies.combine([job.reply for job in jobs])

    def _read(self, input: Any, frame: Frame | None) -> tuple[Sequence[ToolCall], Any, Replies]:
        """The calls in an input, the state that their tools see, and the form of the output."""
        replies = Replies(self._messages_key)
        if isinstance(input, dict) and input.get("__type") == "tool_call_with_context":
            state = input["state"] if "state" in input else _state_as_sent(frame)
            return [input["tool_call"]], state, replies
        messages = messages_in(input, self._messages_key)
        if isinstance(input, list) and isinstance(input[-1], dict) and input[-1].get("type") == "tool_call":
            state = frame.run.read(frame.run.program.state.keys) if frame else {}
            return input, state, replies
        if isinstance(input, list):
            replies = Replies(None)
        for message in reversed(messages):
            if isinstance(message, AIMessage):
                return message.tool_calls, input, replies
        raise ValueError(f"No AIMessage found in input, so {self.name!r} has no tool calls to run.")

    def _parts_of(self, frame: Frame, calls: Sequence[ToolCall]) -> Sequence[Frame | None]:
        if frame.task.node.bound is self and frame.task.route.payload and len(calls) == 1:
            # The task was sent for this call alone, so a graph that the tool calls has the task's own namespace.
            return [frame]
        # Ids still name the same calls after one is edited out of the state. But a function that calls this node
        # may make new ids each time that it runs.
        ids = [call["id"] for call in calls]
        names = ids if frame.task.node.bound is self and len(set(ids)) == len(ids) else range(len(calls))
        frame.parts_started += 1
        return [frame.part(f"{frame.parts_started}.{name}") for name in names]

    def _request(self, call: ToolCall, state: Any, config: Any, frame: Frame | None) -> ToolCallRequest:
        outer = frame.runtime if frame else Runtime()
        runtime = ToolRuntime(
            state=state,
            context=outer.context,
            config={**config, CONF: {**config[CONF], FRAME_KEY: frame}} if frame else config,
            stream_writer=outer.stream_writer,
            tool_call_id=call["id"],
            store=outer.store,
            tools=list(self.tools_by_name.values()),
            execution_info=outer.execution_info,
            server_info=outer.server_info,
        )
        return ToolCallRequest(call, self.tools_by_name.get(call["name"]), state, runtime)

    def _work(self, job: _Job) -> Procedure[None]:
        work, call = self._answer(job), job.request.tool_call
        if job.frame:
            # With other arguments it is another call, whatever its id.
            digest = blake2b(ascii((call["name"], call["args"], call["id"])).encode(), digest_size=8).hexdigest()
            job.key = f"{job.frame.path}:{digest}"
            work = once(job.frame, job.key, work)
        try:
            job.reply = yield in_context(job.frame.new_context() if job.frame else copy_context(), work)
        except BaseException as error:
            job.raised = error

    def _answer(self, job: _Job) -> Procedure[Any]:
        if not (self._wrap_tool_call or self._awrap_tool_call):
            return (yield from self._execute(job.replies, job.request))
        try:
            return (yield self._wrap, self._awrap, (job.request, partial(self._execute, job.replies)))
        except Exception as error:
            return self._report(error, job.request.tool_call)

    def _wrap(self, request: ToolCallRequest, execute: Callable[[ToolCallRequest], Procedure[Any]]) -> Any:
        if self._wrap_tool_call is None:
            return drive(execute(request))
        return self._wrap_tool_call(request, lambda changed: drive(execute(changed)))

    async def _awrap(self, request: ToolCallRequest, execute: Callable[[ToolCallRequest], Procedure[Any]]) -> Any:
        if self._awrap_tool_call is None:
            return await asyncio.to_thread(self._wrap, request, execute)
        return await self._awrap_tool_call(request, lambda changed: adrive(execute(changed)))

    def _execute(self, replies: Replies, request: ToolCallRequest) -> Procedure[Any]:
        call, tool = request.tool_call, request.tool
        if tool is None:
            names = ", ".join(self.tools_by_name)
            return _failure(
                INVALID_TOOL_NAME_ERROR_TEMPLATE.format(requested_tool=call["name"], available_tools=names), call
            )
        injection = self._injections.get(tool.name)
        if injection is None or injection.tool is not tool:
            injection = Injection(tool)
        arguments = injection.arguments(call["args"], request.runtime, self._messages_key)
        injected_call = {**call, "args": arguments, "type": "tool_call"}
        try:
            try:
                reply = yield tool.invoke, tool.ainvoke, (injected_call, request.runtime.config)
            except ValidationError as error:
                if is_invalid_resume(error):
                    raise
                faults = [fault for fault in error.errors() if injection.markers.keys().isdisjoint(fault["loc"][:1])]
                raise ToolInvocationError(call["name"], error, call["args"], faults) from error
            return replies.check(reply, call)
        except Exception as error:
            return self._report(error, call)

    def _report(self, error: Exception, call: ToolCall) -> ToolMessage:
        text = explain(error, self._handle_tool_errors)
        if text is None:
            raise error
        return _failure(text, call)


def _state_as_sent(frame: Frame | None) -> Any:
    """The state as it was shown, one step ago, to the router that sent this task."""
    assert frame
    run = frame.run
    sender = run.program.nodes.get(frame.task.route.source, frame.task.node)
    return run.program.state.show(run.values, sender.view, run.checkpoint.step, run.steps_left + 1)


def _failure(text: str, call: ToolCall) -> ToolMessage:
    return ToolMessage(text, name=call["name"], tool_call_id=call["id"], status="error")
