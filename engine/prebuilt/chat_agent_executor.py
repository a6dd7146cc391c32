"""`create_react_agent`: a model that calls tools in a loop, until it answers without any."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, is_dataclass
from types import new_class
from typing import Annotated, Any, Literal

from langchain_core.messages import AIMessage, BaseMessage, ToolCall, ToolMessage
from pydantic import BaseModel
from typing_extensions import NotRequired, TypedDict

from ..constants import END, START
from ..graph.message import add_messages
from ..graph.schemas import field_hints
from ..graph.state import CompiledStateGraph, StateGraph
from ..managed import RemainingSteps
from ..types import Send
from .agent_model import AgentModel
from .conditions import value_in
from .tool_node import ToolNode

StructuredResponse = dict[Any, Any] | BaseModel
StructuredResponseSchema = dict[Any, Any] | type[BaseModel]

_AGENT, _TOOLS, _STRUCTURE = "agent", "tools", "generate_structured_response"
_PRE_HOOK, _POST_HOOK = "pre_model_hook", "post_model_hook"


class AgentState(TypedDict):
    messages: Annotated[Sequence[BaseMessage], add_messages]
    remaining_steps: NotRequired[RemainingSteps]


class AgentStateWithStructuredResponse(AgentState):
    structured_response: StructuredResponse


class AgentStatePydantic(BaseModel):
    messages: Annotated[Sequence[BaseMessage], add_messages]
    remaining_steps: RemainingSteps = 25


class AgentStateWithStructuredResponsePydantic(AgentStatePydantic):
    structured_response: StructuredResponse


def create_react_agent(
    model: Any,
    tools: Sequence[Any] | ToolNode,
    *,
    prompt: Any = None,
    response_format: Any = None,
    pre_model_hook: Any = None,
    post_model_hook: Any = None,
    state_schema: Any = None,
    context_schema: Any = None,
    config_schema: Any = None,
    checkpointer: Any = None,
    store: Any = None,
    interrupt_before: list[str] | None = None,
    interrupt_after: list[str] | None = None,
    debug: bool = False,
    version: Literal["v1", "v2"] = "v2",
    name: str | None = None,
) -> CompiledStateGraph:
    """In "v1" one task runs all of a message's tool calls; in "v2" each call is a task.

    A dict among the tools is one that the model's provider runs. It is only bound to the model.
    """
    if version not in ("v1", "v2"):
        raise ValueError(f"Invalid version {version!r}. Give 'v1' or 'v2'.")
    is_structured = response_format is not None
    schema = _checked_schema(state_schema, is_structured)
    if isinstance(tools, ToolNode):
        tool_node, provider_tools = tools, []
    else:
        tool_node = ToolNode([tool for tool in tools if not isinstance(tool, dict)])
        provider_tools = [tool for tool in tools if isinstance(tool, dict)]
    own_tools = list(tool_node.tools_by_name.values())
    agent = AgentModel(model, [*own_tools, *provider_tools], prompt, name, response_format)
    first = _PRE_HOOK if pre_model_hook else _AGENT
    last = _POST_HOOK if post_model_hook else _AGENT
    ending = _STRUCTURE if is_structured else END

    builder: StateGraph[Any] = StateGraph(schema, context_schema or config_schema)
    builder.add_node(_AGENT, agent.reply_node(), input_schema=_with_model_input(schema) if pre_model_hook else schema)
    builder.add_edge(START, first)
    if own_tools:
        builder.add_node(_TOOLS, tool_node)
    if pre_model_hook:
        builder.add_node(_PRE_HOOK, pre_model_hook).add_edge(_PRE_HOOK, _AGENT)
    if post_model_hook:
        builder.add_node(_POST_HOOK, post_model_hook).add_edge(_AGENT, _POST_HOOK)
    if is_structured:
        builder.add_node(_STRUCTURE, agent.structured_response_node())
    if own_tools:
        targets = [first, _TOOLS, ending] if post_model_hook else [_TOOLS, ending]
        router = _router_after_model(first if post_model_hook else ending, ending, version)
        builder.add_conditional_edges(last, router, targets)
        if direct := {tool.name for tool in own_tools if tool.return_direct}:
            builder.add_conditional_edges(_TOOLS, _router_after_tools(first, direct), [first, END])
        else:
            builder.add_edge(_TOOLS, first)
    elif is_structured:
        builder.add_edge(last, _STRUCTURE)
    return builder.compile(
        checkpointer,
        store=store,
        interrupt_before=interrupt_before,
        interrupt_after=interrupt_after,
        debug=debug,
        name=name,
    )


create_tool_calling_executor = create_react_agent


def _checked_schema(schema: Any, is_structured: bool) -> Any:
    default = AgentStateWithStructuredResponse if is_structured else AgentState
    if schema is not None and (missing := field_hints(default).keys() - field_hints(schema).keys()):
        raise ValueError(f"Missing required key(s) {missing} in state_schema. Inherit from {default.__name__}.")
    return schema or default


def _with_model_input(schema: Any) -> Any:
    """The state, and a key through which the hook may give the model other messages than the state's."""
    body = {"__annotations__": {"llm_input_messages": Any}, "llm_input_messages": None, "__module__": __name__}
    wider = new_class("CallModelInputSchema", (schema,), exec_body=lambda namespace: namespace.update(body))
    return dataclass(wider) if is_dataclass(schema) else wider


def _router_after_model(when_answered: str, ending: str, version: str) -> Callable[[Any], Any]:
    def should_continue(state: Any) -> Any:
        calls, since = _last_turn(state)
        # A hook, or a person, may have answered some calls already.
        answered = {message.tool_call_id for message in since if isinstance(message, ToolMessage)}
        if not (waiting := [call for call in calls if call["id"] not in answered]):
            return when_answered if since and isinstance(since[-1], ToolMessage) else ending
        if version == "v1":
            return _TOOLS
        # The state is left out, or history would hold a copy of the conversation for every call.
        return [Send(_TOOLS, {"__type": "tool_call_with_context", "tool_call": call}) for call in waiting]

    return should_continue


def _router_after_tools(first: str, direct: Collection[str]) -> Callable[[Any], Any]:
    def route_tool_responses(state: Any) -> Any:
        calls, _ = _last_turn(state)
        return END if any(call["name"] in direct for call in calls) else first

    return route_tool_responses


def _last_turn(state: Any) -> tuple[Sequence[ToolCall], Sequence[BaseMessage]]:
    """The calls of the model's last message, and the messages since."""
    messages = value_in(state, "messages")
    for index in reversed(range(len(messages))):
        if isinstance(messages[index], AIMessage):
            return messages[index].tool_calls, messages[index + 1 :]
    return (), ()
