"""A window on a server's history: its threads appear live, and are inspected, answered and forked."""

from tests.projects import write_graph
from tests.serving import Server

SERVED = """
import time

def look_up(state, store):
    print("looking up", state["value"])
    while not os.path.exists("gate"):
        time.sleep(0.005)
    return {"log": ["looked up"]}

def send(state, store):
    return {"log": [f"sent {state['value']} to {store.get(('people',), 'ada').value['town']}"]}

graph = chain(look_up=look_up, ask=lambda state: {"log": [interrupt("Send it?")]}, send=send).compile()
"""


def test_a_served_thread_is_watched_answered_and_forked(person, tmp_path):
    file = write_graph(tmp_path, SERVED)
    with Server(file) as server:
        person.start(file)
        threads, session, client = person.space.sidebar.threads, person.space.session, server.client
        client.store.put_item(["people"], "ada", {"town": "Leeds"})
        thread = server.thread()
        client.runs.create(thread, "graph", input={"value": "tea"})
        person.wait_until(lambda: len(threads.list.rows) == 2 and threads.list.rows[1].title == "tea")
        person.click_row(threads.list, 1)
        person.sees("Running look_up in another process")

        (tmp_path / "gate").touch()
        person.sees("Waiting for your answer in ask")
        assert person.state["log"] == ["looked up"] and session.older_run is None
        assert session.step.checkpoint.results[0].notes["output"] == "looking up tea\n"
        assert person.space.input.settings.choice.recorded.title == "the defaults"
        asked = session.step

        person.type_into(person.question.form.control(), "yes")
        person.click(person.question.send_button)
        person.sees("Done")
        answered = client.threads.get(thread)
        assert (answered["status"], answered["values"]["log"][1:]) == ("idle", ["yes", "sent tea to Leeds"])

        person.click_step(asked)
        person.edit_state(value="coffee")
        forked = client.runs.wait(thread, "graph", command={"resume": "gladly"})
        assert forked["log"][1:] == ["gladly", "sent coffee to Leeds"]
        person.wait_until(lambda: session.thread_on_show.values(session.thread_on_show.latest) == forked)
        assert len(session.thread_on_show.branches[""]) == 2
