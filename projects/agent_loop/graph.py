"""An agent loop with the four changes that people most often make to one. Each is marked with a number.

"What is the weather in Lisbon?" ends with an answer in a schema. "Give me a link to the radar for Lisbon." ends with a
tool's own output.
"""

from typing import Literal, cast

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolMessage
from langchain_core.tools import tool
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from model import real_model_or
from pydantic import BaseModel
from script import script

KEPT_STEPS = 2


class Forecast(BaseModel):
    """The weather in one city."""

    city: str
    celsius: int
    advice: str


class State(MessagesState, total=False):
    forecast: Forecast


@tool
def find_city(text: str) -> str:
    """Find the city that a text is about."""
    return next((city for city in ("Lisbon", "Nairobi", "Osaka") if city.lower() in text.lower()), "Lisbon")


@tool
def read_thermometer(city: str) -> int:
    """Give a made-up temperature, in degrees Celsius."""
    return 12 + len(city)


@tool(return_direct=True)
def link_to_radar(city: str) -> str:
    """Give the user a link to a city's rain radar."""
    return f"https://example.com/radar/{city.lower()}"


TOOLS = [find_city, read_thermometer, link_to_radar]
model = real_model_or(script)


def trimmed(messages: list[AnyMessage]) -> list[AnyMessage]:
    """2. Trim steps: the last question and its latest steps. A tool's result is never parted from its call."""
    asked = max(index for index, message in enumerate(messages) if isinstance(message, HumanMessage))
    steps = [index for index in range(asked, len(messages)) if isinstance(messages[index], AIMessage)]
    return [messages[asked], *(messages[steps[-KEPT_STEPS:][0] :] if steps else ())]


def agent(state: State) -> State:
    """Ask the model."""
    # 1. Force the first tool.
    choice = find_city.name if isinstance(state["messages"][-1], HumanMessage) else "auto"
    return {"messages": [model.bind_tools(TOOLS, tool_choice=choice).invoke(trimmed(state["messages"]))]}


def answer(state: State) -> State:
    """Fill in the schema."""
    # 3. Answer in a schema.
    request = HumanMessage(f"Give this as a forecast: {state['messages'][-1].text}")
    forecast = cast(Forecast, model.with_structured_output(Forecast).invoke([request]))
    return {"messages": [], "forecast": forecast}


def after_agent(state: State) -> Literal["call", "done"]:
    return "call" if getattr(state["messages"][-1], "tool_calls", None) else "done"


def after_tools(state: State) -> Literal["direct", "think"]:
    # 4. Return a tool's output directly.
    last, direct = state["messages"][-1], {each.name for each in TOOLS if each.return_direct}
    return "direct" if isinstance(last, ToolMessage) and last.name in direct else "think"


builder = StateGraph(State, input_schema=MessagesState)
builder.add_node("agent", agent)
builder.add_node("tools", ToolNode(TOOLS))
builder.add_node("answer", answer)
builder.add_edge(START, "agent")
builder.add_conditional_edges("agent", after_agent, {"call": "tools", "done": "answer"})
builder.add_conditional_edges("tools", after_tools, {"think": "agent", "direct": END})
builder.add_edge("answer", END)

graph = builder.compile()
