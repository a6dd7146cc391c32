"""Plans a briefing, writes its sections side by side, and puts them together.

Step through it with the Tasks tab open: each `Send` is a task of its own, with its own input.
"""

from typing import Annotated, TypedDict, cast

from langgraph.graph import END, START, StateGraph
from langgraph.types import Send
from model import real_model_or
from pydantic import BaseModel, Field
from script import script


class Outline(BaseModel):
    """The sections of a briefing."""

    headings: list[str] = Field(description="Three short headings.")


def merge(old: dict[str, str], new: dict[str, str]) -> dict[str, str]:
    return old | new


class Request(TypedDict):
    topic: str


class State(TypedDict, total=False):
    topic: str
    headings: list[str]
    # The reducer lets all the tasks of one step write to this key.
    sections: Annotated[dict[str, str], merge]
    briefing: str


class Section(TypedDict):
    topic: str
    heading: str


model = real_model_or(script)


def plan(state: State) -> State:
    """Choose the headings."""
    outline = model.with_structured_output(Outline).invoke(f"Outline a briefing on: {state['topic']}")
    return {"headings": cast(Outline, outline).headings}


def fan_out(state: State) -> list[Send]:
    return [Send("write", Section(topic=state["topic"], heading=heading)) for heading in state["headings"]]


def write(state: Section) -> State:
    """Write one section."""
    reply = model.invoke(f"Write two sentences on {state['topic']}, under the heading: {state['heading']}")
    return {"sections": {state["heading"]: reply.text}}


def combine(state: State) -> State:
    """Join the sections."""
    return {"briefing": "\n\n".join(f"## {heading}\n{state['sections'][heading]}" for heading in state["headings"])}


builder = StateGraph(State, input_schema=Request)
builder.add_node("plan", plan)
builder.add_node("write", write)
builder.add_node("combine", combine)
builder.add_edge(START, "plan")
builder.add_conditional_edges("plan", fan_out, ["write"])
builder.add_edge("write", "combine")
builder.add_edge("combine", END)

graph = builder.compile()
