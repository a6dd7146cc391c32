"""A supervisor hands a question to specialists, each a subgraph with its own tools, and then answers.

Try "How many people live in Oslo and Bergen together?". F11 steps into a specialist.
"""

from typing import Any, Literal, cast

from langchain_core.messages import AIMessage, SystemMessage
from langchain_core.tools import BaseTool, tool
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import Command
from model import real_model_or
from pydantic import BaseModel, Field
from script import script

POPULATIONS = {"oslo": 720_000, "bergen": 290_000, "trondheim": 215_000}
PROMPT = SystemMessage("You lead a researcher, who finds populations, and an analyst, who adds. Say who works next.")


class Decision(BaseModel):
    """Who works next."""

    next: Literal["researcher", "analyst", "nobody"]
    answer: str = Field(description="Once nobody has work left, the answer for the user. Until then, empty.")


@tool
def population(city: str) -> int | str:
    """Look up roughly how many people live in a Norwegian city."""
    return POPULATIONS.get(city.lower(), "unknown")


@tool
def add(numbers: list[int]) -> int:
    """Add whole numbers."""
    return sum(numbers)


model = real_model_or(script)


def specialist(role: str, tools: list[BaseTool]) -> Any:
    prompt = SystemMessage(f"You are the {role}. Use your tool, report what it gave, and leave the rest to others.")

    def think(state: MessagesState) -> MessagesState:
        """Ask the model."""
        return {"messages": [model.bind_tools(tools).invoke([prompt, *state["messages"]])]}

    loop = StateGraph(MessagesState)
    loop.add_node("think", think)
    loop.add_node("tools", ToolNode(tools))
    loop.add_edge(START, "think")
    loop.add_conditional_edges("think", tools_condition, ["tools", END])
    loop.add_edge("tools", "think")
    return loop.compile()


def supervisor(state: MessagesState) -> Command[Literal["researcher", "analyst", "__end__"]]:
    """Choose who works next."""
    decision = cast(Decision, model.with_structured_output(Decision).invoke([PROMPT, *state["messages"]]))
    if decision.next == "nobody":
        return Command(goto="__end__", update={"messages": [AIMessage(decision.answer)]})
    return Command(goto=decision.next)


builder = StateGraph(MessagesState)
builder.add_node("supervisor", supervisor)
builder.add_node("researcher", specialist("researcher", [population]))
builder.add_node("analyst", specialist("analyst", [add]))
builder.add_edge(START, "supervisor")
builder.add_edge("researcher", "supervisor")
builder.add_edge("analyst", "supervisor")

graph = builder.compile()
