"""Drafts a message, and sends it only once a person has approved. Any answer but "yes" asks for changes."""

from typing import Literal, TypedDict

from model import real_model_or
from script import script

from engine.graph import END, START, StateGraph
from engine.types import interrupt

model = real_model_or(script)


class State(TypedDict, total=False):
    request: str
    draft: str
    feedback: str
    approved: bool
    sent: bool


def write(state: State) -> State:
    """Ask the model for a draft."""
    prompt = f"Write a message. {state['request']} {state.get('feedback', '')}"
    return {"draft": model.invoke(prompt.strip()).text}


def review(state: State) -> State:
    """Wait for a person."""
    # The node starts again from the top when the answer comes, so keep side effects out of it.
    answer = interrupt({"question": "Send this? Answer yes, or say what to change.", "draft": state["draft"]})
    approved = answer is True or str(answer).strip().lower() == "yes"
    return {"approved": approved, "feedback": "" if approved else str(answer)}


def send(state: State) -> State:
    """Act on the approved draft."""
    print(state["draft"])
    return {"sent": True}


def route_review(state: State) -> Literal["approved", "changes"]:
    return "approved" if state["approved"] else "changes"


builder = StateGraph(State)
builder.add_node("write", write)
builder.add_node("review", review)
builder.add_node("send", send)
builder.add_edge(START, "write")
builder.add_edge("write", "review")
builder.add_conditional_edges("review", route_review, {"approved": "send", "changes": "write"})
builder.add_edge("send", END)

graph = builder.compile()
