from studio.bundled import EXAMPLES
from studio.project.home import examples_folder
from studio.ui.marking import marks_of
from studio.values.plain import plain
from tests.projects import copy_example


def last_message(person):
    return plain(person.state["messages"][-1])["content"]


def test_edit_step_change_state_go_back_fork_and_find_both_branches_after_a_restart(person, tmp_path):
    project = copy_example("support_agent", tmp_path)
    person.start(project)

    person.add_node("audit")
    person.connect("review", "audit")
    source = (project / "graph.py").read_text()
    assert 'builder.add_node("audit", audit)' in source
    assert 'builder.add_edge("review", "audit")' in source

    for node in ("triage", "agent", "tools", "agent", "review"):
        person.press("F10")
        person.sees(f"Paused before {node}")
    person.press("F10")
    person.sees("Waiting for your answer in review")
    assert person.state["refund"] == 140.0

    person.edit_state(refund="90")
    person.sees("Waiting for your answer in review")
    assert len(person.state["messages"]) == 4
    person.type_into(person.question.form.control("amount"), "85.5")
    person.click(person.question.send_button)
    person.sees("Done")
    assert last_message(person) == "We have refunded 85.50. Sorry for the trouble."
    assert marks_of(person.space.session).of(("audit",)).visits == 1

    while person.space.session.step.number > 5:
        person.click(person.space.toolbar.buttons["back"])
    assert person.state["refund"] == 90
    person.click_step(person.space.session.step.children[0])
    person.edit_state(refund="0")
    person.press("F5")
    person.sees("Done")
    assert last_message(person) == "We cannot refund this order."

    person.restart(project)
    assert person.space.sidebar.threads.list.rows[0].details.startswith("done · 2 branches")
    endings = []
    for tip in [step for step in person.space.session.thread_on_show.scopes[""] if not step.children]:
        person.click_step(tip)
        endings.append(last_message(person))
    assert endings == ["We have refunded 85.50. Sorry for the trouble.", "We cannot refund this order."]


def test_the_first_example_runs_with_one_click_in_a_copy(person):
    bundled = sorted((EXAMPLES / "support_agent").iterdir())
    person.start()
    person.click(person.window.start_page.examples["support_agent"])
    person.sees("Waiting for your answer in review")
    assert person.space.session.project.root == examples_folder() / "support_agent"
    assert sorted((EXAMPLES / "support_agent").iterdir()) == bundled
    assert "Stepgraph" in person.window.windowTitle()


def test_a_question_outlasts_a_restart_and_can_be_answered_again_in_a_fork(person, tmp_path):
    project = copy_example("support_agent", tmp_path)
    person.start(project)
    person.press("F5")
    person.sees("Waiting for your answer in review")
    person.restart(project)
    asked = person.space.session.step
    person.click(person.question.send_button)
    person.sees("Done")

    person.click_step(asked)
    person.type_into(person.question.form.control("amount"), "12")
    person.click(person.question.send_button)
    person.sees("Done")
    assert last_message(person).startswith("We have refunded 12.00")
    assert len(asked.children) == 2


def test_stepping_into_and_out_of_the_subgraph(person, tmp_path):
    person.start(copy_example("support_agent", tmp_path))
    person.type_into(person.space.input.form.control("messages"), "How long does delivery take?")
    for keys, node in (("F10", "triage"), ("F10", "research"), ("F11", "search"), ("F10", "summarise")):
        person.press(keys)
        person.sees(f"Paused before {node}")
    assert marks_of(person.space.session).of(("research", "search")).status == "ran"

    person.edit_state(passages='["Tomorrow."]')
    person.press("Shift+F11")
    person.sees("Paused before reply")
    assert person.state["answer"] == "Tomorrow."


def test_a_question_brings_the_hidden_side_panel_back(person, tmp_path):
    person.start(copy_example("support_agent", tmp_path))
    person.press("Ctrl+\\")
    assert not person.space.side.isVisible()
    person.press("F5")
    person.sees("Waiting for your answer in review")
    person.wait_until(person.space.side.isVisible)
    assert person.question.isVisible()
