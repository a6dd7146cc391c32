"""The nodes of a ReAct agent that call its model."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from copy import copy
from inspect import iscoroutinefunction
from typing import Any

from langchain_core.messages import AIMessage, SystemMessage, ToolMessage
from langchain_core.runnables import Runnable, RunnableBinding, RunnableConfig, RunnableLambda, RunnableSequence

from ..pregel.action import Action, function_of
from ..pregel.drivers import Procedure, adrive, drive
from ..pregel.frame import current_frame
from ..runtime import get_runtime
from .conditions import value_in

_OUT_OF_STEPS = "Sorry, need more steps to process this request."


class AgentModel:
    """`model` is a chat model, its name, or a function of the state and the runtime that chooses one."""

    def __init__(self, model: Any, tools: Sequence[Any], prompt: Any, name: str | None, response_format: Any) -> None:
        if isinstance(model, str):
            from langchain.chat_models import init_chat_model

            model = init_chat_model(model)
        self._is_dynamic = callable(model) and not isinstance(model, Runnable)
        self._is_async = self._is_dynamic and iscoroutinefunction(function_of(model))
        self._model = model.bind_tools(tools) if not self._is_dynamic and needs_binding(model, tools) else model
        self._prompt = _as_runnable(prompt)
        self._name, self._response_format = name, response_format

    def reply_node(self) -> Runnable[Any, Any]:
        return self._node(self._reply, "call_model")

    def structured_response_node(self) -> Runnable[Any, Any]:
        return self._node(self._structure, "generate_structured_response")

    def _node(self, work: Callable[[Any, RunnableConfig], Procedure[Any]], name: str) -> Runnable[Any, Any]:
        def call(state: Any, config: RunnableConfig) -> Any:
            return drive(work(state, config))

        async def acall(state: Any, config: RunnableConfig) -> Any:
            return await adrive(work(state, config))

        return RunnableLambda(acall, name=name) if self._is_async else RunnableLambda(call, acall, name=name)

    def _choose(self, state: Any) -> Procedure[Any]:
        if not self._is_dynamic:
            return self._model
        return (yield self._model, self._model if self._is_async else None, (state, get_runtime()))

    def _reply(self, state: Any, config: RunnableConfig) -> Procedure[Any]:
        chain = self._prompt | (yield from self._choose(state))
        messages = value_in(state, "llm_input_messages") or value_in(state, "messages")
        _check_calls_are_answered(messages)
        reply = yield chain.invoke, chain.ainvoke, (_with_messages(state, messages), config)
        reply.name = self._name or reply.name
        steps_left = value_in(state, "remaining_steps")
        # One step for the tools, and one for the model to read their answers.
        if getattr(reply, "tool_calls", None) and steps_left is not None and steps_left < 2:
            reply = AIMessage(_OUT_OF_STEPS, id=reply.id)
        return {"messages": [reply]}

    def _structure(self, state: Any, config: RunnableConfig) -> Procedure[Any]:
        schema, messages = self._response_format, value_in(state, "messages")
        if isinstance(schema, tuple):
            instructions, schema = schema
            messages = [SystemMessage(instructions), *messages]
        model = _model_step((yield from self._choose(state)))
        unbound: Any = model.bound if isinstance(model, RunnableBinding) else model
        structured = unbound.with_structured_output(schema)
        return {"structured_response": (yield structured.invoke, structured.ainvoke, (messages, config))}


def _as_runnable(prompt: Any) -> Runnable[Any, Any]:
    """Any form of prompt, as a step from the state to the model's input."""
    if isinstance(prompt, Runnable):
        return prompt
    if isinstance(prompt, str):
        prompt = SystemMessage(prompt)
    if prompt is None or isinstance(prompt, SystemMessage):
        opening = [] if prompt is None else [prompt]
        return RunnableLambda(lambda state: [*opening, *value_in(state, "messages")], name="Prompt")
    if not callable(prompt):
        raise ValueError(f"The prompt is a {type(prompt).__name__}. Give text, a SystemMessage or a function.")
    action = Action(prompt, "prompt")

    async def acall(state: Any) -> Any:
        return await action.acall(state, current_frame("The prompt"))

    return RunnableLambda(lambda state: action.call(state, current_frame("The prompt")), acall, name="Prompt")


def _model_step(model: Any) -> Any:
    """The model itself, where it is one step of a chain."""
    steps = model.steps if isinstance(model, RunnableSequence) else ()
    return next((step for step in steps if hasattr(step, "bind_tools")), model)


def needs_binding(model: Any, tools: Sequence[Any]) -> bool:
    """Whether the model has yet to be told of the tools. One that is bound to others is refused."""
    step = _model_step(model)
    bound = step.kwargs.get("tools") if isinstance(step, RunnableBinding) else None
    if bound is None:
        return bool(tools)
    if len(bound) != len(tools):
        raise ValueError(f"The model is bound to {len(bound)} tools, and the agent has {len(tools)}. They must match.")
    # Each provider has its own form of tool, and some forms have no name.
    names = {each.get("function", each).get("name") for each in bound if isinstance(each, dict)}
    if missing := [tool.name for tool in tools if not isinstance(tool, dict) and tool.name not in names]:
        raise ValueError(f"Missing tools in the model's bind_tools(): {', '.join(missing)}. Bind all, or none.")
    return False


def _with_messages(state: Any, messages: Any) -> Any:
    if isinstance(state, dict):
        return {**state, "messages": messages}
    changed = copy(state)
    vars(changed)["messages"] = messages
    return changed


def _check_calls_are_answered(messages: Sequence[Any]) -> None:
    answered = {message.tool_call_id for message in messages if isinstance(message, ToolMessage)}
    calls = (call for message in messages if isinstance(message, AIMessage) for call in message.tool_calls)
    if open_calls := [f"{call['name']} ({call['id']})" for call in calls if call["id"] not in answered]:
        raise ValueError(
            f"Found AIMessages with tool_calls that have no ToolMessage: {', '.join(open_calls[:3])}. "
            "Models refuse such a conversation. Answer each call, or remove its message."
        )
