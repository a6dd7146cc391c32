from tests.journeys.forms import button_in, compose, settle, undo, words_in
from tests.projects import copy_example, line_of, write_graph

NOTES = """\
class Notes(TypedDict):
    topic: str
    draft: str


def write(state: Notes):
    return {"draft": state["topic"]}


builder = StateGraph(Notes)
builder.add_node("write", write)
builder.add_edge(START, "write")
graph = builder.compile()
"""


def open_schema(person, project):
    person.start(project)
    person.open_side("Schema")
    settle(person)
    return person.space.schema


def submit(person, button=None):
    """Accepts the diff, where the edit reaches far enough to show one."""
    person.click(button) if button else person.press("Return")
    space = person.space
    person.wait_until(lambda: space.queries.is_idle or space.editing.under_review)
    if space.editing.under_review:
        person.click(button_in(space.review, "Apply"))
    settle(person)


def test_keys_are_added_changed_and_removed_and_all_is_undone(person, tmp_path):
    file = write_graph(tmp_path, NOTES)
    original = file.read_bytes()
    panel = open_schema(person, file)
    form = panel.form

    person.click(panel.add_button)
    compose(person, form.name, "笔记")
    person.type_into(form.type, "list[str]")
    person.press("Tab")
    person.press("Down")
    submit(person, form.save_button)
    assert "    笔记: Annotated[list[str], operator.add]\n" in file.read_text(encoding="utf-8")
    assert list(panel.rows) == ["topic", "draft", "笔记"] and not form.isVisible()

    person.click(panel.rows["topic"])
    person.type_into(form.name, "subject")
    person.type_into(form.type, "str | None")
    submit(person)
    source = file.read_text(encoding="utf-8")
    assert "    subject: str | None\n" in source and 'state["subject"]' in source

    person.click(panel.rows["笔记"])
    submit(person, form.remove_button)
    assert "笔记" not in file.read_text(encoding="utf-8")

    undo(person, 3)
    assert file.read_bytes() == original and list(panel.rows) == ["topic", "draft"]


def test_a_key_named_messages_is_offered_as_a_conversation(person, tmp_path):
    file = write_graph(tmp_path, NOTES)
    panel = person.start(file).space.schema
    person.press("Ctrl+K")
    person.pick("schema")
    settle(person)
    person.click(panel.add_button)
    person.type_into(panel.form.name, "messages")
    submit(person)
    assert "    messages: Annotated[list[AnyMessage], add_messages]\n" in file.read_text(encoding="utf-8")


def test_wrong_input_is_marked_at_its_field_and_stays(person, tmp_path):
    file = write_graph(tmp_path, NOTES)
    original = file.read_bytes()
    panel = open_schema(person, file)
    form = panel.form
    person.click(panel.add_button)
    for name, kind, wrong, reason in (
        ("", "str", form.name, "needs a name"),
        ("two words", "str", form.name, "cannot be a key"),
        ("topic", "str", form.name, "already has a key"),
        ("fine", "list[", form.type, "not a Python expression"),
        ("fine", "Unheard", form.type, "is not defined"),
    ):
        person.type_into(form.name, name)
        person.type_into(form.type, kind)
        submit(person)
        assert [field for field in (form.name, form.type) if field.complaint.isVisible()] == [wrong]
        assert reason in wrong.complaint.text() and wrong.hasFocus()
        assert (form.name.text(), form.type.text()) == (name, kind)
    person.press("Esc")
    assert not form.isVisible()

    person.click(panel.rows["topic"])
    submit(person, form.remove_button)
    assert "is still used here" in words_in(form)
    assert button_in(form, f"graph.py:{line_of(file, 'def write') + 1}")
    assert file.read_bytes() == original


def test_what_is_typed_survives_a_save_in_another_editor(person, tmp_path):
    file = write_graph(tmp_path, NOTES)
    panel = open_schema(person, file)
    person.click(panel.rows["draft"])
    person.type_into(panel.form.type, "list[int]")
    write_graph(tmp_path, NOTES.replace("    topic: str\n", "    topic: str\n    tone: str\n"))
    person.wait_until(lambda: "tone" in panel.rows)
    submit(person)
    assert "    tone: str\n    draft: list[int]\n" in file.read_text()


def test_inherited_keys_say_where_from_and_a_librarys_are_locked(person, tmp_path):
    bases = "from langgraph.graph import MessagesState\nclass Base(MessagesState):\n    user: str\n"
    panel = open_schema(person, write_graph(tmp_path, bases + NOTES.replace("Notes(TypedDict)", "Notes(Base)")))
    assert "from MessagesState\nA library declares this key" in words_in(panel.rows["messages"])
    person.click(panel.rows["user"])
    assert "Inherited from Base" in words_in(panel.form)


def test_a_selected_subgraph_shows_and_takes_its_own_keys(person, tmp_path):
    file = copy_example("support_agent", tmp_path) / "graph.py"
    panel = open_schema(person, file.parent)
    outer = panel.schema
    person.click_node("research")
    settle(person)
    assert "the subgraph research" in words_in(panel) and panel.schema.name != outer.name
    person.click(panel.add_button)
    person.type_into(panel.form.name, "depth")
    submit(person)
    assert "depth" in panel.rows
    person.click_node("triage")
    settle(person)
    assert list(panel.rows) == [key.name for key in outer.keys]


def test_a_plain_dict_says_why_it_takes_no_keys(person, tmp_path):
    panel = open_schema(person, write_graph(tmp_path, NOTES.replace("StateGraph(Notes)", "StateGraph(dict)")))
    assert "plain dict" in words_in(panel) and not panel.add_button.isVisible()


def test_a_dataclass_takes_a_default_and_a_reducer_of_ones_own(person, tmp_path):
    above = "from dataclasses import dataclass\ndef longest(old, new):\n    return max(old, new, key=len)\n@dataclass\n"
    file = write_graph(tmp_path, above + NOTES.replace("Notes(TypedDict)", "Notes"))
    panel = open_schema(person, file)
    form = panel.form
    person.click(panel.add_button)
    person.type_into(form.name, "best")
    person.type_into(form.default, '"none yet"')
    form.reducer.setFocus()
    person.press("End")
    person.type_into(form.own_reducer, "longst")
    submit(person)
    assert "longst is not defined" in form.own_reducer.complaint.text()
    person.type_into(form.own_reducer, "longest")
    submit(person)
    assert '    best: Annotated[str, longest] = "none yet"\n' in file.read_text()
