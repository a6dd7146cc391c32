from studio.values.plain import plain
from tests.projects import copy_example


def say(person, text, status="Done"):
    before = person.space.session.step
    person.type_into(person.space.chat.box, text)
    person.press("Return")
    person.wait_until(lambda: person.space.session.step is not before)
    person.sees(status)
    return plain(person.state["messages"][-1])


def test_it_remembers_within_a_thread_and_not_across_threads(person, tmp_path):
    person.start(copy_example("chatbot", tmp_path))
    person.open_side("Chat")
    say(person, "My name is Grace.")
    assert say(person, "What is my name?")["content"] == "Your name is Grace."
    person.press("Ctrl+T")
    assert say(person, "What is my name?")["content"].startswith("I don't know your name")

    person.click_row(person.space.sidebar.threads.list, 1)
    assert len(person.state["messages"]) == 4


def test_it_pauses_before_its_tool_shows_the_call_and_continues(person, tmp_path):
    person.start(copy_example("chatbot", tmp_path))
    person.open_side("Chat")
    pending = say(person, "What is 6 times 7?", "Paused before tools")
    assert pending["tool_calls"][0]["args"] == {"a": 6, "b": 7}
    assert [each.name for each in person.space.card_stack.proposals] == ["multiply"]
    assert "multiply" not in person.space.chat.view.toPlainText()
    person.press("F5")
    person.sees("Done")
    assert plain(person.state["messages"][-1])["content"] == "That makes 42."
    person.wait_until(person.space.chat.box.hasFocus)
