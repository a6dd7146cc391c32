import pytest

from tests.journeys.forms import button_in, compose, settle
from tests.projects import copy_example


@pytest.mark.parametrize(("template", "imports"), [("blank", "engine"), ("map-reduce", "langgraph")])
def test_a_new_project_opens_and_runs(person, tmp_path, template, imports):
    folder = tmp_path / "我的 graph"
    person.start()
    person.click(button_in(person.window.start_page, "New project"))
    page = person.window.new_project_page
    person.click(page.templates[template])
    person.click(page.imports[imports])
    compose(person, page.folder, str(folder))
    person.click(page.create_button)
    settle(person)
    assert f"from {imports}.graph import" in (folder / "graph.py").read_text()
    assert ("greet" in person.nodes) == (template == "blank") and not person.space.problems.findings
    person.press("F5")
    person.sees("Done")


def test_a_wrong_folder_is_marked_at_its_field_and_nothing_is_written(person, tmp_path):
    (tmp_path / "mine.txt").write_text("mine")
    person.start()
    person.press("Ctrl+N")
    field = person.window.new_project_page.folder
    for typed, reason in (("", "whole path"), ("nearby", "whole path"), (str(tmp_path), "is not empty")):
        person.type_into(field, typed)
        person.press("Return")
        assert field.complaint.isVisible() and reason in field.complaint.text() and field.text() == typed
    assert [each.name for each in tmp_path.iterdir()] == ["mine.txt"]
    person.press("Esc")
    assert person.window.start_page.isVisible()


def test_the_open_project_waits_untouched_behind_the_page(person, tmp_path):
    person.start(copy_example("counter", tmp_path))
    space = person.space
    person.click_node("n1")
    person.press("Ctrl+N")
    page = person.window.new_project_page
    page.create_button.setFocus()
    person.press("Del")
    button_in(page, "Cancel").setFocus()
    person.press("Return")
    settle(person)
    assert person.space is space and space.isVisible() and "n1" in person.nodes
