from studio.ui.travel.production_window import ProductionWindow
from studio.values.plain import plain
from tests.foreign.savers import THEIRS, real_saver, thread
from tests.parity.sides import logs
from tests.projects import write_graph

GRAPH = """
    inner = chain(ask=lambda state: {"log": [interrupt("Refund?")]}).compile()
    graph = chain(triage=None, review=inner, reply=None).compile()
    """


def serve_in_production(file, *names):
    with real_saver(str(file)) as saver:
        inner = THEIRS.chain(ask=THEIRS.asks("Refund?")).compile()
        graph = THEIRS.chain(triage=logs("triage"), review=inner, reply=logs("reply")).compile(saver)
        for name in names:
            graph.invoke({"value": name}, thread(name))


def test_a_thread_that_waits_in_production_is_found_opened_and_answered_here(person, tmp_path):
    serve_in_production(source := tmp_path / "production.db", "ann", "bob")
    before = source.read_bytes()
    person.start(write_graph(tmp_path / "project", GRAPH))
    person.choose("Open a production thread")
    window = person.space.findChild(ProductionWindow)
    person.type_into(window.source, str(tmp_path / "missing.db"))
    person.click(window.list_button)
    person.wait_until(lambda: "There is no file" in window.status.text())
    window.source.selectAll()
    person.type_into(window.source, str(source))
    person.click(window.list_button)
    person.wait_until(lambda: window.status.text() == "2 threads.")
    person.type_into(window.search, "an")
    person.wait_until(lambda: window.status.text() == "1 thread.")
    person.click(window.open_button)
    person.wait_until(lambda: person.space.card_stack.cards)
    assert plain(person.state) == {"log": ["triage"], "value": "ann"}
    session = person.space.session
    person.space.stepping.answer(session.moment.questions[0][1].id, "yes")
    person.wait_until(lambda: plain(person.state)["log"][-2:] == ["yes", "reply"])
    assert source.read_bytes() == before


def test_the_same_from_the_command_line(stepgraph, tmp_path):
    def answer(command, *arguments):
        return stepgraph(command, project, *arguments, "--json", check=True).json

    serve_in_production(source := tmp_path / "production.db", "ann", "bob")
    project = write_graph(tmp_path / "project", GRAPH)
    assert [each["thread"] for each in answer("import", source)] == ["bob", "ann"]
    imported = answer("import", source, "--thread", "ann")
    assert imported == {"thread": "ann", "checkpoints": 5, "added": 5, "status": "waiting", "warnings": []}
    assert answer("run", "--thread", "ann", "--resume", '"no"')["values"]["log"][-2:] == ["no", "reply"]
