from studio.runner.why.provenance import Provenance
from studio.runner.why.search import matches_by_step
from tests.projects import write_graph

WINDOW = """
class Window(TypedDict):
    turn: int
    title: str
    notes: list
    recent: Annotated[list, lambda old, new: (old + new)[-170:]]

def turn(state):
    if state["turn"] == 60:
        state["notes"].append("slipped in")
    return {"turn": state["turn"] + 1, "recent": [f"made at step {state['turn'] + 1}"]}

builder = StateGraph(Window).add_node(turn).add_edge(START, "turn")
graph = builder.add_conditional_edges("turn", lambda state: "turn" if state["turn"] < 180 else END).compile()
"""


def test_an_item_is_followed_through_a_long_thread_as_its_list_shifts(load, tmp_path):
    runner = load(write_graph(tmp_path, WINDOW))
    assert runner.start({"turn": 0, "title": "t", "notes": []}).status == "done"
    thread = runner.thread
    origins, last = Provenance(thread), thread.latest
    assert [origins.of(last, "recent", index).step.number for index in range(170)] == list(range(11, 181))
    assert origins.of(last, "title").writer == "input"
    assert (origins.of(last, "notes", 0).writer, origins.of(last, "notes").step.number) == ("turn (in place)", 61)
    [[match]] = filter(None, matches_by_step(thread, "STEP 77"))
    assert (match.step.number, match.path) == (77, ("recent", 76))
