from graph import graph


def test_it_greets_by_name() -> None:
    assert graph.invoke({"name": "Ada"})["greeting"] == "Hello, Ada!"
