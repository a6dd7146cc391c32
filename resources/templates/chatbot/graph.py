"""A chatbot. Each thread keeps its messages, so the model sees the whole conversation."""

from langchain_core.messages import SystemMessage
from model import real_model_or
from script import script

from engine.graph import END, START, MessagesState, StateGraph

model = real_model_or(script)
PROMPT = SystemMessage("You are a helpful assistant. Keep your answers short.")


def chatbot(state: MessagesState) -> MessagesState:
    """Ask the model."""
    return {"messages": [model.invoke([PROMPT, *state["messages"]])]}


builder = StateGraph(MessagesState)
builder.add_node("chatbot", chatbot)
builder.add_edge(START, "chatbot")
builder.add_edge("chatbot", END)

graph = builder.compile()
