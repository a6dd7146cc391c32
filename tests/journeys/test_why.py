from PySide6.QtTest import QTest

from studio.ui.marking import marks_of
from tests.journeys.detective import click_task, click_value, results, search, writer_of
from tests.journeys.forms import button_in, words_in
from tests.journeys.person import LEFT
from tests.projects import copy_example, write_graph

BUSY = """
from langgraph.types import RetryPolicy

class Shop(State, total=False):
    stock: Annotated[dict, operator.or_]

tries, both = [], threading.Barrier(2, timeout=30)

def flaky(state):
    tries.append(1)
    print("try", len(tries))
    if len(tries) < 3:
        raise ConnectionError(f"down {len(tries)}")
    return {"value": "Needle", "stock": {"pins": 1}}

def count(sent):
    both.wait()
    return {"log": [sent["item"]], "stock": {sent["item"]: 2}}

def spread(state):
    return [Send("count", {"item": item}) for item in ("nuts", "bolts")]

class Result(TypedDict):
    log: Annotated[list, operator.add]

class Given(TypedDict):
    value: Any

inner = StateGraph(State, input_schema=Given).add_node("deep", logs("deep")).add_edge(START, "deep").compile()
builder = StateGraph(Shop).add_node(flaky, retry_policy=RetryPolicy(initial_interval=0, jitter=False))
builder.add_node(count).add_node("sub", inner).add_node("last", logs("last"))
builder.add_edge(START, "flaky").add_conditional_edges("flaky", spread, ["count"]).add_edge("count", "sub")
graph = builder.add_edge(["flaky", "sub"], "last").compile()
"""
FAN = """
builder = StateGraph(State).add_node("one", lambda sent: {"log": [sent], "typo": 1})
graph = builder.add_conditional_edges(START, lambda state: [Send("one", n) for n in range(1000)], ["one"]).compile()
"""


def run(person, project):
    person.start(project)
    person.press("F5")
    person.sees("Done")
    return person.space


def test_a_value_leads_to_the_task_or_the_edit_that_wrote_it(person, tmp_path):
    space = run(person, write_graph(tmp_path, BUSY))
    assert [writer_of(person, "log", at) for at in range(4)] == ["count", "count", "deep", "last"]
    assert [writer_of(person, "stock", name) for name in ("pins", "nuts")] == ["flaky", "count"]
    assert writer_of(person, "value") == "flaky"
    end = space.session.step
    click_value(person, "log", 1, on_writer=True)
    assert space.tasks.task.facts["input"] == {"item": "bolts"}
    assert space.tasks.task.why.text() == "spread returned a Send to it"
    space.session.select(end)
    click_value(person, "log", 2)
    person.press("Ctrl+G")
    assert space.session.step.path == ("sub",) and space.tasks.task.title.text() == "sub › deep ran"

    space.session.select(end)
    person.edit_state(value='"mine"')
    assert (writer_of(person, "value"), writer_of(person, "log", 3)) == ("you", "last")


def test_a_task_shows_its_attempts_and_a_join_what_it_awaits(person, tmp_path):
    space = run(person, write_graph(tmp_path, BUSY))
    person.open_bottom("Tasks")
    assert click_task(person, "last").why.text() == "It joins flaky, sub, which have all run"
    facts = click_task(person, "flaky").facts
    assert facts["wrote"] == {"value": "Needle", "stock": {"pins": 1}} and facts["output"] == "try 1\ntry 2\ntry 3\n"
    assert [text.partition(": ")[2] for text in facts["attempts"].values()] == [
        "ConnectionError: down 1",
        "ConnectionError: down 2",
    ]
    assert "last still awaits sub" in words_in(space.state)
    assert marks_of(space.session).of(("last",)).words == "awaits sub"

    _, _, nuts, bolts, sub, deep, _ = space.tasks.axis.rows.spans
    assert nuts.start < bolts.start + bolts.seconds and bolts.start < nuts.start + nuts.seconds
    assert deep.path == ("sub", "deep") and sub.start <= deep.start <= sub.start + sub.seconds


def test_a_search_jumps_to_where_a_text_first_appears(person, tmp_path):
    space = run(person, write_graph(tmp_path, BUSY))
    assert search(person, "Ctrl+Shift+F", "needle") == [["step 1", "flaky", "value", '"Needle"']]
    assert space.session.step.number == 1
    assert [row[1:3] for row in search(person, "Ctrl+Shift+F", "deep")] == [["sub › deep", "log.0"], ["deep", "log.2"]]
    assert search(person, "Ctrl+Shift+F", "haystack") == [] and space.search.verdict.text() == "No match."


def test_a_number_has_a_plot_and_an_expression_a_value_at_each_step(person, tmp_path):
    space = run(person, copy_example("counter", tmp_path))
    click_value(person, "i")
    person.press("Ctrl+Shift+H")
    assert [row[3] for row in results(person)] == ["1000", *map(str, range(1, 12))]
    plot = space.search.plot
    QTest.mouseClick(plot, LEFT, pos=plot.position_of(4, 4).toPoint())
    assert person.state["i"] == 4
    assert [(row[0], row[3]) for row in search(person, "Ctrl+Shift+X", "i < 8")] == [
        ("step 0", "False"),
        ("step 1", "True"),
        ("step 8", "False"),
    ]
    assert search(person, "Ctrl+Shift+X", "i <") == [] and "not a Python expression" in space.search.verdict.text()


def test_the_graph_is_shaded_by_visits_or_time(person, tmp_path):
    space = run(person, copy_example("counter", tmp_path))
    person.wait_for_graph()
    plain = person.canvas.grab().toImage()
    space._actions["shade_visits"].trigger()
    assert [marks_of(space.session).of((node,)).heat for node in ("n1", "n2")] == [0.1, 1]
    assert person.canvas.grab().toImage() != plain
    space._actions["shade_time"].trigger()
    assert marks_of(space.session).of(("n2",)).note.endswith("in all")
    space._actions["shade_time"].trigger()
    assert person.canvas.grab().toImage() == plain


def test_a_thousand_tasks_make_one_problem_that_outlasts_a_restart(person, tmp_path):
    file = write_graph(tmp_path, FAN)
    run(person, file)
    person.restart(file)
    space = person.space
    person.open_bottom("Tasks")
    assert click_task(person, "one", 999).facts == {"wrote": {"log": [999]}, "input": 999}
    person.press("Up")
    assert space.tasks.task.facts["input"] == 998
    space.session.select(space.session.step.parent)
    person.open_bottom("Problems 1")
    assert words_in(space.problems_panel).count("'typo' was dropped") == 1
    assert "dropped" not in words_in(space.state)
    person.click(button_in(space.problems_panel, "step 1"))
    assert "one wrote a key that the state lacks" in words_in(space.state)
