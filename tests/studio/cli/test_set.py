import pytest

from tests.projects import write_graph

pytestmark = pytest.mark.in_process

CODE = """
    import dataclasses

    @dataclasses.dataclass
    class Order:
        total: float

    class Shop(TypedDict, total=False):
        order: Order
        seen: str

    def look(state):
        return {"seen": f"{state['order']} {interrupt('How many?', response_schema=int)}"}

    graph = StateGraph(Shop).add_node(look).add_edge(START, "look").compile()
    """


def test_set_and_resume_are_checked_as_in_the_window(stepgraph, tmp_path):
    run = ("run", write_graph(tmp_path, CODE), "--thread", "t", "--json")
    stepgraph(*run, "--input", '{"order": null}')
    refused = stepgraph(*run, "--set", '{"order": {"total": "a lot"}}')
    assert refused.returncode == 1 and "order.total: This must be a number." in refused.stderr
    misanswered = stepgraph(*run, "--set", '{"order": {"total": 2}}', "--resume", '"some"')
    assert misanswered.returncode == 1 and "stays open" in misanswered.stderr
    assert len(misanswered.json["interrupts"]) == 1
    assert stepgraph(*run, "--resume", "3").json["values"]["seen"] == "Order(total=2.0) 3"
