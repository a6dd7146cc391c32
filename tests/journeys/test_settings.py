from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from tests.journeys.forms import words_in
from tests.projects import write_graph

GRAPH = """
    from dataclasses import dataclass

    @dataclass
    class Context:
        model: str = "small"
        prompt: str = "Be brief."
        api_key: str = ""

    def says(state, runtime, config):
        context, user = runtime.context, config["configurable"].get("user_id")
        print("using", context.api_key)
        return {"log": [[context.model, context.prompt, user, len(context.api_key), config.get("recursion_limit")]]}

    builder = StateGraph(State, Context).add_sequence([("a", says), ("b", says)]).add_edge(START, "a")
    graph = builder.compile()
    """
SECRET = "sk-typed-0123456789"


def fill(person, **typed):
    person.open_side("Input")
    form = person.space.input.settings.form
    for name, text in typed.items():
        person.type_into((form.context if form.context.has_field(name) else form.config).control(name), text)


def run(person, keys="F5"):
    runs = len(person.space.session.runs)
    person.press(keys)
    person.wait_until(lambda: len(person.space.session.runs) > runs and not person.space.session.runner.live)
    return person.state["log"][-1]


def name_it(person, name):
    person.type_into(person.space.input.settings.bar.name_field, name)
    person.press("Return")


def go_down(box):
    box.setFocus()
    QTest.keyClick(box, Qt.Key.Key_Down)


def test_presets_have_versions_and_a_thread_goes_on_as_it_ran(person, tmp_path):
    file = write_graph(tmp_path, GRAPH)
    person.start(file)
    section = person.space.input.settings
    assert section.form.context.control("prompt").text() == "Be brief."

    fill(person, recursion_limit="0")
    person.press("F5")
    assert "Enter a whole number, 1 or more." in words_in(section) and person.space.session.thread_on_show is None
    fill(person, model="large", user_id="42", recursion_limit="9")
    person.click(section.bar.save_button)
    name_it(person, "Careful")
    assert run(person) == ["large", "Be brief.", "42", 0, 9]
    first = person.space.session.thread_on_show.id

    person.press("Ctrl+T")
    fill(person, prompt="Be thorough.")
    person.click(section.bar.save_button)
    assert run(person) == ["large", "Be thorough.", "42", 0, 9]
    assert person.window.statusBar().settings.text() == "Ran with Careful v2"

    person.restart(file)
    person.space.session.open_thread(first)
    section = person.space.input.settings
    assert run(person)[1] == "Be brief."
    fill(person, model="tiny")
    assert 'The step ran with "large".' in words_in(section) and "ran with Careful v1." in words_in(section)
    person.canvas.setFocus()
    person.press("Left")
    assert run(person, "Ctrl+F5")[:2] == ["tiny", "Be brief."]
    assert person.window.statusBar().settings.text() == "Ran with Careful v1, changed"
    person.press("Left")
    person.press("Left")
    assert section.form.context.control("model").text() == "large"

    person.choose("Go back to this version")
    person.choose("Rename the preset")
    name_it(person, "Plain")
    assert (section.bar.preset.name, section.bar.preset.version, section.bar.versions.count()) == ("Plain", 1, 2)
    person.choose("Save as a new preset")
    name_it(person, "Plain")
    assert "named “Plain” already" in words_in(section)
    person.press("Escape")
    person.choose("Delete the preset")
    person.click(section.bar.confirmation.delete_button)
    assert section.bar.presets.count() == 1 and "ran with Careful v1." in words_in(section)


def test_a_secret_is_used_and_never_kept_and_a_paused_run_takes_new_settings(person, tmp_path):
    file = write_graph(tmp_path, GRAPH)
    person.start(file)
    section, data = person.space.input.settings, person.space.session.project.data_folder
    fill(person, api_key=SECRET)
    assert "To keep it, put it in .env as API_KEY." in words_in(section)
    person.choose("Add a config key")
    person.type_into(section.key_field, "region")
    person.press("Return")
    QTest.keyClicks(person.window.focusWidget(), "north")
    person.click(section.bar.save_button)
    name_it(person, "Keyed")
    person.press("F10")
    person.wait_until(lambda: person.space.session.is_paused_here)
    fill(person, model="large")
    assert run(person) == ["large", "Be brief.", None, len(SECRET), None]
    person.quit()
    assert not [each for each in data.rglob("*") if each.is_file() and SECRET.encode() in each.read_bytes()]

    (tmp_path / ".env").write_text("API_KEY=from-the-file\n")
    person.start(file)
    section = person.space.input.settings
    person.press("Ctrl+T")
    QTest.keyClick(section.bar.presets, Qt.Key.Key_Up)
    assert not section.form.config.has_field("region")
    go_down(section.bar.presets)
    assert section.form.config.control("region").text() == "north"
    assert "Taken from API_KEY in .env." in words_in(section)
    assert run(person) == ["small", "Be brief.", None, len("from-the-file"), None]
    assert section.choice.is_as_recorded
