from studio.source.reading.builder import IN_LIBRARY
from studio.ui.panels.questions import ReviewCard
from studio.values.plain import plain
from tests.libraries.project import write_agent

GATE = "HumanInTheLoopMiddleware.after_model"


def test_an_agent_from_langchain_is_drawn_locked_and_its_call_is_edited_and_approved(person, tmp_path):
    person.start(write_agent(tmp_path))
    assert set(person.nodes) == {"model", GATE, "tools"}
    assert {("model", GATE), (GATE, "tools"), ("tools", "model")} <= person.edges
    person.wait_until(lambda: person.space.editing.locks.nodes)
    assert [person.space.editing.locks.nodes[node,].reason for node in person.nodes] == [IN_LIBRARY] * 3

    person.type_into(person.space.input.form.control("messages"), "Pay")
    person.press("F5")
    person.sees(f"Waiting for your answer in {GATE}")
    (call,) = person.card(ReviewCard).calls
    assert call.form.control("amount").text() == "100"
    person.type_into(call.form.control("amount"), "9")
    person.wait_until(call.buttons["approve"].isEnabled)
    person.click(call.buttons["approve"])
    person.sees("Done")
    *_, result, reply = plain(person.state["messages"])
    assert result["content"].endswith("paid 9") and reply["content"] == "Done"


def test_a_deep_agent_takes_its_message_as_plain_text(person, tmp_path):
    person.start(write_agent(tmp_path, "import deepagents; graph = deepagents.create_deep_agent(model, [pay])"))
    person.type_into(person.space.input.form.control("messages"), "Pay")
    person.press("F5")
    person.sees("Done")
    assert [message["content"] for message in plain(person.state["messages"])] == ["Pay", "", "paid 100", "Done"]
