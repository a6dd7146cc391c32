from typing import Any


def test_it_answers_with_the_help_of_a_tool(builder: Any) -> None:
    graph = builder.compile()
    messages = graph.invoke({"messages": [("user", "What is 6 times 7?")]})["messages"]
    assert [message.type for message in messages] == ["human", "ai", "tool", "ai"]
    assert "42" in messages[-1].text
