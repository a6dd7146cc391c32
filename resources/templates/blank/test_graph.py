from typing import Any


def test_it_greets_by_name(builder: Any) -> None:
    graph = builder.compile()
    assert graph.invoke({"name": "Ada"})["greeting"] == "Hello, Ada!"
