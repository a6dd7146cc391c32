"""A support agent. It answers questions from a handbook, and refunds orders once a person has approved.

Try "My order 1182 arrived broken. Can I have a refund?" or "How long does delivery take?".
"""

import re
from typing import Annotated, Any, TypedDict

from langchain_core.messages import AIMessage, AnyMessage, SystemMessage
from langgraph.graph import END, START, StateGraph, add_messages
from langgraph.prebuilt import ToolNode
from langgraph.types import interrupt
from model import real_model_or
from script import script
from shop import HANDBOOK, TOOLS


class State(TypedDict, total=False):
    messages: Annotated[list[AnyMessage], add_messages]
    intent: str
    refund: float
    note: str
    answer: str


class Research(TypedDict, total=False):
    messages: Annotated[list[AnyMessage], add_messages]
    passages: list[str]
    answer: str


PROMPT = SystemMessage("Look up the order, then offer a refund in one sentence. Give the amount with two decimals.")
model = real_model_or(script).bind_tools(TOOLS)


def triage(state: State) -> State:
    """Classify the request."""
    wants_refund = re.search(r"refund|broken|damaged", state["messages"][-1].text, re.IGNORECASE)
    intent = "refund" if wants_refund else "question"
    print(f"This looks like a {intent}.")
    return {"intent": intent, "refund": 0.0, "note": "", "answer": ""}


def agent(state: State) -> State:
    """Ask the model."""
    message = model.invoke([PROMPT, *state["messages"]])
    amount = re.search(r"\d+\.\d\d", message.text)
    return {"messages": [message], "refund": float(amount[0]) if amount else 0.0}


def review(state: State) -> State:
    """Human input."""
    question = f"Refund {state['refund']:.2f} to the customer?"
    answer: Any = interrupt({"question": question, "amount": state["refund"], "note": "Arrived damaged"})
    if isinstance(answer, dict):
        return {"refund": float(answer.get("amount", state["refund"])), "note": answer.get("note", "")}
    return {} if answer in (True, "yes") else {"refund": 0.0}


def reply(state: State) -> State:
    """Send the answer."""
    if state["intent"] == "question":
        text = state["answer"]
    elif state["refund"]:
        text = f"We have refunded {state['refund']:.2f}. Sorry for the trouble."
    else:
        text = "We cannot refund this order."
    return {"messages": [AIMessage(text)]}


def search(state: Research) -> Research:
    """Look in the handbook."""
    question = state["messages"][-1].text.lower()
    return {"passages": [passage for topic, passage in HANDBOOK.items() if topic in question]}


def summarise(state: Research) -> Research:
    """Write the answer."""
    return {"answer": " ".join(state["passages"]) or "I could not find that. A colleague will write to you."}


def route_request(state: State) -> str:
    return state["intent"]


def route_agent(state: State) -> str:
    return "call" if getattr(state["messages"][-1], "tool_calls", None) else "needs approval"


research = StateGraph(Research)
research.add_node("search", search)
research.add_node("summarise", summarise)
research.add_edge(START, "search")
research.add_edge("search", "summarise")
research.add_edge("summarise", END)

builder = StateGraph(State)
builder.add_node("triage", triage)
builder.add_node("research", research.compile())
builder.add_node("agent", agent)
builder.add_node("tools", ToolNode(TOOLS))
builder.add_node("review", review)
builder.add_node("reply", reply)
builder.add_edge(START, "triage")
builder.add_conditional_edges("triage", route_request, {"question": "research", "refund": "agent"})
builder.add_conditional_edges("agent", route_agent, {"call": "tools", "needs approval": "review"})
builder.add_edge("tools", "agent")
builder.add_edge("research", "reply")
builder.add_edge("review", "reply")
builder.add_edge("reply", END)

graph = builder.compile()
