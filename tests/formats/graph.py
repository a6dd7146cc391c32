"""The graph whose thread is kept in `stored/`. Its nodes and keys must stay, so that the thread can go on."""

import operator
from typing import Annotated

from langchain_core.language_models.fake_chat_models import FakeListChatModel
from langchain_core.tools import tool
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import interrupt

model = FakeListChatModel(responses=["A refund is due."])


class State(MessagesState):
    log: Annotated[list, operator.add]
    amount: int
    receipt: bytes


@tool
def price(order: str) -> int:
    """Looks up what an order cost."""
    return 40


def draft(state, runtime):
    print("drafting in a", runtime.context["tone"], "tone")
    runtime.store.put(("orders",), "A1", {"status": "disputed"})
    return {"messages": [model.invoke(state["messages"])], "log": ["drafted"], "receipt": b"\x00A1"}


def look_up(state):
    return {"amount": price.invoke({"order": "A1"})}


def approve(state):
    if state["amount"] < 0:
        raise ValueError("A refund cannot be negative")
    return {"log": [interrupt(f"Refund {state['amount']}?")]}


class Pricing(MessagesState):
    amount: int


pricing = StateGraph(Pricing).add_node(look_up).add_edge(START, "look_up").compile()
builder = StateGraph(State).add_sequence([draft, ("pricing", pricing), approve]).add_edge(START, "draft")
graph = builder.compile()
