from itertools import combinations

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QApplication

from engine.constants import END
from studio.source.edits.templates import NODE_TEMPLATES
from studio.ui.theme import colours
from tests.journeys.graphs import diamond
from tests.projects import copy_example


@pytest.mark.parametrize("template", [each.key for each in NODE_TEMPLATES])
def test_each_kind_of_node_is_dropped_onto_an_edge_and_runs(designer, tmp_path, template):
    designer.open(diamond(tmp_path))
    designer.drop_template(template, designer.middle_of("merge", END), "extra")
    assert ("merge", "extra") in designer.edges and designer.canvas.selected_nodes() == [("extra",)]
    foreseen = designer.edges
    assert set(designer.built) == foreseen and ("merge", END) not in foreseen

    rows = [designer.canvas.node_centre((name,)).y() for name in ("merge", "extra", END)]
    assert rows == sorted(rows)
    designer.press("F5")
    designer.sees("Waiting for your answer in extra" if template == "human_input" else "Done")


def test_an_edge_lights_up_under_a_dragged_template(designer, tmp_path):
    designer.open(diamond(tmp_path))
    middle = designer.middle_of("merge", END)
    assert designer.colour_at(middle) != colours().blue
    designer.hover_template("function", middle + QPoint(12, 0))
    assert designer.colour_at(middle) == colours().blue


def test_an_unconnected_node_is_dragged_into_an_edge(designer, tmp_path):
    designer.open(diamond(tmp_path)).add_node("extra")
    designer.drag(designer.canvas.node_centre(("extra",)), designer.middle_of("plan", "left"))
    assert {("plan", "extra"), ("extra", "left")} <= set(designer.built) and ("plan", "left") not in designer.built


def test_a_connected_node_is_only_moved_by_the_same_drag(designer, tmp_path):
    before = designer.open(diamond(tmp_path)).source
    designer.drag(designer.canvas.node_centre(("right",)), designer.middle_of("merge", END))
    assert designer.source == before


def test_the_palette_and_the_menu_insert_into_the_selected_edge(designer, tmp_path):
    designer.open(diamond(tmp_path)).add_node("spare")
    designer.click_edge("merge", END)
    designer.add_node("last")
    designer.choose_at(designer.middle_of("last", END), "Insert a node into the edge…")
    designer.pick("spare")
    assert {("merge", "last"), ("last", "spare"), ("spare", END)} <= set(designer.built)


def test_a_node_dropped_inside_an_open_subgraph_is_added_there(designer, tmp_path):
    designer.open(copy_example("support_agent", tmp_path) / "graph.py")
    designer.drop_template("function", designer.middle_of(("research", "search"), ("research", "summarise")), "rank")
    designer.wait_for_graph()
    built = designer.space.session.runner.loaded.shape
    assert built.node_at(("research", "rank")) and not built.node_at(("rank",))


def test_one_undo_takes_back_a_deletion_that_spans_subgraphs(designer, tmp_path):
    before = designer.open(copy_example("support_agent", tmp_path) / "graph.py").source
    designer.click_node("reply")
    designer.also_click(designer.canvas.node_centre(("research", "summarise")))
    designer.press("Delete")
    after = designer.source
    assert '"reply"' not in after and '"summarise"' not in after
    designer.press("Ctrl+Z")
    assert designer.source == before
    designer.press("Ctrl+Shift+Z")
    assert designer.source == after


def test_the_code_pane_goes_to_a_new_node_once_it_is_written(designer, tmp_path):
    designer.open(diamond(tmp_path)).press("Ctrl+2")
    designer.add_node("extra")
    designer.wait_until(lambda: designer.space.stage.code.edit.textCursor().block().text().startswith("def extra"))


def test_a_name_that_cannot_be_used_is_explained_in_place(designer, tmp_path):
    before = designer.open(diamond(tmp_path)).source
    box = designer.space.stage.name_box
    designer.click(designer.space.sidebar.templates["function"])
    for name, reason in {"plan": "already a node", "a:b": "cannot hold", " ": "needs a name"}.items():
        designer.enter(name)
        assert reason in box.hint.text()
    designer.press("Esc")
    assert not box.isVisible() and designer.source == before


def test_a_renamed_node_keeps_its_place_selection_and_breakpoint(designer, tmp_path):
    designer.open(diamond(tmp_path))
    start = designer.canvas.node_centre(("left",))
    designer.drag(start, start - QPoint(90, 0))
    place = designer.canvas.positions()["left",]
    designer.press("F9")
    designer.press("F2")
    designer.enter("west")
    assert designer.canvas.selected_nodes() == [("west",)]
    assert ("plan", "west") in designer.built

    designer.restart(designer.file)
    assert [each.node for each in designer.space.session.settings.breakpoints] == [("west",)]
    assert designer.canvas.positions()["west",] == pytest.approx(place, abs=1)


def test_deleting_keeps_the_function_unless_asked(designer, tmp_path):
    designer.open(diamond(tmp_path)).click_node("left")
    designer.press("Del")
    assert "def left" in designer.source
    designer.choose_at(designer.canvas.node_centre(("right",)), "Delete with its function")
    assert "-def right(state):" in designer.apply_review()
    assert "right" not in designer.source


def test_a_duplicate_has_its_own_function_and_lies_clear_of_the_rest(designer, tmp_path):
    designer.open(diamond(tmp_path)).click_node("left")
    designer.press("Ctrl+D")
    assert designer.canvas.selected_nodes() == [("left_2",)]
    assert "def left_2(state):" in designer.source
    boxes = designer.canvas._board.drawing.boxes.values()
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


def test_nodes_are_cut_from_one_project_and_pasted_into_another(designer, tmp_path):
    designer.open(diamond(tmp_path / "first")).click_node("left")
    designer.also_click(designer.canvas.node_centre(("merge",)))
    designer.press("Ctrl+X")
    assert '"merge", merge' not in designer.source

    designer.quit()
    designer.open(copy_example("counter", tmp_path) / "graph.py")
    designer.press("Ctrl+V")
    assert ("left", "merge") in designer.built and "def merge(state):" in designer.source
    assert designer.canvas.selected_nodes() == [("left",), ("merge",)]


def test_pasting_other_text_says_that_it_holds_no_nodes(designer, tmp_path):
    before = designer.open(diamond(tmp_path)).source
    QApplication.clipboard().setText("print('hello')")
    designer.press("Ctrl+V")
    assert "holds no nodes" in designer.notice and designer.source == before


def test_everything_is_selected_copied_and_pasted_as_one_change(designer, tmp_path):
    before = designer.open(diamond(tmp_path)).source
    for keys in ("Ctrl+A", "Ctrl+C", "Ctrl+V"):
        designer.press(keys)
    assert {("plan_2", "left_2"), ("right_2", "merge_2")} <= set(designer.built)
    designer.press("Ctrl+Z")
    assert designer.source == before and len(designer.nodes) == 4
