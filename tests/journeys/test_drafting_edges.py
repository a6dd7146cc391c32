from PySide6.QtTest import QTest

from engine.constants import END, START
from studio.project.trust import set_trusted
from tests.journeys.graphs import diamond
from tests.journeys.person import LEFT
from tests.projects import copy_example


def test_either_end_of_an_edge_is_dragged_to_another_node(designer, tmp_path):
    designer.open(diamond(tmp_path))
    designer.drag_end(("left", "merge"), 1, END)
    designer.drag_end(("plan", "right"), 0, "left")
    assert designer.canvas.selected_edges() == [(("left",), ("right",))]
    assert set(designer.built) == {
        (START, "plan"), ("plan", "left"), ("left", "right"), ("left", END), ("right", "merge"), ("merge", END),
    }  # fmt: skip


def test_edges_are_selected_and_reconnected_with_the_keyboard_alone(designer, tmp_path):
    designer.open(diamond(tmp_path))
    for keys, choice in [("Ctrl+K", "left"), ("Ctrl+Shift+L", "left merge"), ("Ctrl+K", "edge's target")]:
        designer.press(keys)
        designer.pick(choice)
    designer.pick("right")
    assert ("left", "right") in designer.built and ("left", "merge") not in designer.built


def test_the_unwritten_edge_from_a_last_node_to_end_is_explained_and_takes_a_node(designer, tmp_path):
    file = diamond(tmp_path)
    file.write_text(file.read_text().replace('builder.add_edge("merge", END)\n', ""))
    designer.open(file).click_edge("merge", END)
    assert ("merge", END) not in designer.built
    designer.press("Delete")
    assert designer.notice.startswith("No edge leaves merge, so a run ends there.")
    designer.drop_template("function", designer.middle_of("merge", END), "after")
    assert designer.built["merge", "after"] == designer.built["after", END] == "fixed"


def test_a_graph_is_drawn_from_its_source_while_its_libraries_load(designer, tmp_path):
    file, gate = diamond(tmp_path), tmp_path / "gate"
    waiting = f"import os, time\nwhile not os.path.exists({str(gate)!r}):\n    time.sleep(0.01)\n"
    file.write_text(waiting + file.read_text())
    set_trusted(tmp_path)
    designer.start().open_path(file)
    designer.wait_until(lambda: ("merge",) in designer.canvas.positions())
    assert not designer.window.commands["add_function"].isEnabled()
    gate.touch()
    designer.wait_for_graph()
    assert designer.window.commands["add_function"].isEnabled()


def test_a_join_is_made_from_selected_edges_drawn_as_one_and_split_again(designer, tmp_path):
    def heads():
        return {designer.canvas.edge_ends((name,), ("merge",))[1].toTuple() for name in ("left", "right")}

    designer.open(diamond(tmp_path)).click_edge("left", "merge")
    assert not designer.window.commands["join"].isEnabled() and len(heads()) == 2
    designer.also_click(designer.middle_of("right", "merge"))
    designer.press("Ctrl+J")
    assert len(heads()) == 1
    assert 'builder.add_edge(["left", "right"], "merge")' in designer.source

    designer.choose_at(designer.middle_of("left", "merge"), "Split the join")
    assert designer.built["left", "merge"] == designer.built["right", "merge"] == "fixed"


def test_a_router_is_added_given_a_branch_labelled_retargeted_and_removed(designer, tmp_path):
    designer.open(diamond(tmp_path))
    designer.choose_at(designer.canvas.node_centre(("merge",)), "Add a router")
    assert designer.built["merge", END] == "router"

    designer.draw("merge", "plan")
    assert designer.built["merge", "plan"] == "router"

    QTest.mouseDClick(designer.canvas.viewport(), LEFT, pos=designer.middle_of("merge", "plan"))
    designer.enter("once more")
    assert designer.built["merge", "plan"] == "once more"

    designer.drag_end(("merge", "plan"), 1, "left")
    assert designer.built["merge", "left"] == "once more"

    designer.choose_at(designer.canvas.node_centre(("merge",)), "Remove the router")
    assert not any(source == "merge" for source, _ in designer.built)


def test_a_first_branch_turns_the_nodes_edges_into_a_router(designer, tmp_path):
    designer.open(diamond(tmp_path)).click_node("plan")
    designer.press("Ctrl+B")
    designer.pick("END")
    assert {designer.built["plan", target] for target in ("left", "right", END)} == {"router"}


def test_the_entry_point_is_set_from_the_menu(designer, tmp_path):
    designer.open(diamond(tmp_path))
    designer.choose_at(designer.canvas.node_centre(("left",)), "Set as the entry point")
    assert [target for source, target in designer.built if source == START] == ["left"]
    assert not designer.window.commands["set_entry"].isEnabled()


def test_a_change_inside_a_function_waits_for_apply_and_is_taken_back_by_cancel(designer, tmp_path):
    before = designer.open(copy_example("support_agent", tmp_path) / "graph.py").source
    review = designer.space.review
    designer.click_edge("agent", "review")
    designer.press("F2")
    designer.enter("ask first")
    designer.wait_until(review.isVisible)
    assert '"ask first"' in review.diff.toPlainText() and designer.file.read_text() == before
    assert "ask first" in [edge.label for edge in designer.space.stage.shape.edges]

    designer.press("Esc")
    assert not review.isVisible() and designer.source == before
    assert "ask first" not in [edge.label for edge in designer.space.stage.shape.edges]

    designer.click_edge("agent", "review")
    designer.press("F2")
    designer.enter("ask first")
    designer.wait_until(review.isVisible)
    designer.choose("Apply the change")
    designer.wait_until(lambda: '"ask first"' in designer.file.read_text())
