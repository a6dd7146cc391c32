from typing import Any


def test_the_supervisor_calls_each_agent_in_turn(builder: Any) -> None:
    graph = builder.compile()
    steps = [node for update in graph.stream({"task": "Explain tides."}, stream_mode="updates") for node in update]
    assert steps == ["brief", "supervisor", "researcher", "supervisor", "writer", "supervisor"]
