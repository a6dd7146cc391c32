from PySide6.QtWidgets import QScrollArea

from tests.journeys.forms import button_in, settle, undo, words_in
from tests.projects import copy_example, line_of, write_graph

CLASH = """\
def left(state):
    return {"items": [1]}


def 右(state):
    return {"items": [2]}


class Basket(TypedDict):
    items: list


builder = StateGraph(Basket)
builder.add_node("left", left)
builder.add_node("右", 右)
builder.add_node("stray", left)
builder.add_edge(START, "left")
builder.add_edge(START, "右")
graph = builder.compile()
"""


def open_problems(person, project):
    person.start(project)
    settle(person)
    person.open_bottom("Problems")
    return person.space.problems_panel


def tab_title(person):
    return person.space.bottom_tabs.tabText(person.space.bottom_tabs.currentIndex())


def test_a_sound_graph_says_so_until_an_edit_spoils_it(person, tmp_path):
    panel = open_problems(person, copy_example("counter", tmp_path))
    assert tab_title(person) == "Problems" and "The graph is sound" in words_in(panel)
    person.add_node("extra")
    settle(person)
    assert tab_title(person) == "Problems 1" and "'extra'" in words_in(panel)
    undo(person)
    assert "The graph is sound" in words_in(panel)


def test_a_finding_leads_to_its_node_and_its_line(person, tmp_path):
    file = write_graph(tmp_path, CLASH)
    panel = open_problems(person, file)
    assert tab_title(person) == "Problems 2"
    person.click(button_in(panel, "Select stray"))
    assert person.canvas.selected_nodes() == [("stray",)]
    person.press("F8")
    assert person.canvas.selected_nodes() not in ([], [("stray",)])
    person.click(button_in(panel, f"graph.py:{line_of(file, 'stray')}"))
    assert person.canvas.selected_nodes() == [("stray",)] and person.space.stage.code.isVisible()


def test_a_fix_is_written_once_and_undone(person, tmp_path):
    file = write_graph(tmp_path, CLASH)
    original = file.read_bytes()
    panel = open_problems(person, file)
    clash = next(each for each in person.space.problems.findings if each.kind == "parallel writers")
    for _ in range(2):
        person.click(button_in(panel, clash.fix.title))
    settle(person)
    assert b"items: Annotated[list, operator.add]" in file.read_bytes()
    assert tab_title(person) == "Problems 1" and not person.notice
    undo(person)
    assert file.read_bytes() == original

    person.click_node(clash.node)
    person.press("Ctrl+.")
    settle(person)
    assert b"items: Annotated[list, operator.add]" in file.read_bytes()


def test_a_graph_that_cannot_be_imported_is_checked_from_its_source(person, tmp_path):
    panel = open_problems(person, write_graph(tmp_path, f"import not_installed\n{CLASH}"))
    assert person.space.session.runner.load_failed
    assert tab_title(person) == "Problems 2" and "'stray'" in words_in(panel)


def test_long_names_and_paths_do_not_push_a_problem_past_the_panels_edge(person, tmp_path):
    name = "a_stray_node_with_a_name_as_long_as_some_people_like_them"
    file = write_graph(tmp_path, CLASH.replace("stray", name), f"{name}.py")
    area = open_problems(person, file).findChild(QScrollArea)
    settle(person)
    assert name in words_in(area) and area.widget().width() == area.viewport().width()
