from typing import Any

from engine.checkpoint.memory import InMemorySaver


def test_it_remembers_within_a_thread(builder: Any) -> None:
    graph = builder.compile(checkpointer=InMemorySaver())
    thread = {"configurable": {"thread_id": "1"}}
    graph.invoke({"messages": [("user", "I am Ada.")]}, thread)
    result = graph.invoke({"messages": [("user", "Who am I?")]}, thread)
    assert "Ada" in result["messages"][-1].text
