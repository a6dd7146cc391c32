import json
import shutil

import pytest

from studio.bundled import EXAMPLES
from studio.project.starters import PROJECT_TEMPLATES, create_project
from studio.runner.why.mistakes import leads_to, sightings_at
from tests.libraries.project import ASYNC_TOOL_UNDER_A_SUPERVISOR, write_agent
from tests.projects import line_of, write_graph

FAULTY = """
from dataclasses import dataclass, field

@dataclass
class Basket:
    log: Annotated[list, operator.add] = field(default_factory=lambda: ["start"])  # default
    total: Annotated[int, operator.add] = 0
    count: int = 0
    names: list[str] = field(default_factory=list)

def misspell(state):
    if len(state["log"]) < 30:
        return Command(update={"log": ["m"], "valeu": 1}, goto="misspell")  # dropped

def alter(state):
    items = state["value"]
    items.append(1)  # altered

def assign(state):
    state["value"] = 2  # assigned

def echo(state):
    return state

def miscount(state):
    return {"count": "3"}  # text

def misname(state):
    return {"names": ["a", 2]}  # items

def basket(node):
    return StateGraph(Basket).add_node("node", node).add_edge(START, "node").compile()

dropped = chain(misspell=misspell).compile()
altered = chain(idle=None).add_node(alter).add_edge(START, "alter").compile()
assigned = chain(assign=assign).compile()
echoed = chain(a=None, echo=echo).compile()
nested = chain(a=None, sub=chain(inner=alter).compile()).compile()
text, items, default = basket(miscount), basket(misname), basket(lambda state: None)
uneven = chain(a=None, b=lambda state: {"value": interrupt("?")}, c=None, last=None)
uneven = uneven.add_node("quick", logs("quick")).add_edge(START, "quick").add_edge("quick", "last").compile()
"""
SOUND = """
from langgraph.managed import RemainingSteps

class Wide(State, total=False):
    ratio: float
    maybe: int | None
    tally: Annotated[list, operator.iadd]
    left: RemainingSteps

class Private(TypedDict):
    value: Any
    scratch: int

def keeps(state):
    state["value"].append(1)
    return {"value": state["value"], "ratio": 1, "maybe": None, "tally": [1], "left": 0}

inner = StateGraph(Private).add_node("x", lambda state: {"scratch": 1}).add_edge(START, "x").compile()
builder = StateGraph(Wide).add_node(keeps).add_node("inner", inner).add_node("calls", lambda state: inner.invoke(state))
builder.add_node("same", logs("same")).add_node("side", logs("side")).add_node("sent", lambda sent: sent)
builder.add_edge(START, "keeps").add_edge("keeps", "inner").add_edge("keeps", "side").add_edge("inner", "calls")
builder.add_edge(["side", "calls"], "same").add_edge("sent", "keeps")
builder.add_conditional_edges("same", lambda state: Send("sent", {"extra": 1}) if len(state["log"]) < 6 else END)
graph = builder.compile()
"""


def mistakes_of(runner):
    return [seen.mistake for seen in sightings_at(runner.thread.steps.values())]


@pytest.mark.parametrize(
    ("graph", "input", "expected", "line", "words"),
    [
        ("dropped", {}, [("dropped key", ("misspell",), "valeu")], "# dropped", "Did you mean 'value'?"),
        ("altered", {"value": []}, [("changed in place", ("alter",), "value")], "# altered", "Make a copy"),
        ("assigned", {"value": 1}, [("changed in place", ("assign",), "value")], "# assigned", "the change was lost"),
        ("echoed", {}, [("doubled items", ("echo",), "log")], "def echo", "only the new items"),
        (
            "nested",
            {"value": []},
            [("changed in place", ("sub", "inner"), "value"), ("doubled items", ("sub",), "log")],
            "builder.add_node(name",
            "input_schema",
        ),
        ("text", {"log": []}, [("wrong type", ("node",), "count")], "# text", "declared as int, but now holds str"),
        ("items", {"log": []}, [("wrong type", ("node",), "names")], "# items", "list[str], but now holds list of int"),
        ("default", {}, [("ignored default", ("__start__",), "log")], "# default", "'log' starts as []"),
    ],
)
def test_a_mistake_is_noted_once_with_its_node_and_line(load, tmp_path, graph, input, expected, line, words):
    file = write_graph(tmp_path, FAULTY)
    runner = load(file, graph)
    assert runner.start(input).status == "done"
    found = mistakes_of(runner)
    assert [(each.kind, each.node, each.key) for each in found] == expected
    assert found[-1].place.line == line_of(file, line) and words in found[-1].detail


def test_a_second_trigger_is_seen_across_a_question_and_only_on_its_branch(load, tmp_path):
    runner = load(write_graph(tmp_path, FAULTY), "uneven")
    assert runner.start({}).status == "waiting"
    runner.start(resume=["yes"])
    [seen] = sightings_at(runner.thread.steps.values())
    assert "add_edge(['quick', 'c'], 'last')" in seen.mistake.detail
    runner.start(checkpoint=seen.step.parent.parent.id, pace="step")
    thread = runner.thread
    step = thread.steps[seen.step.id]
    assert leads_to(step, step.tip()) and not leads_to(step, thread.latest)


def test_what_only_resembles_a_mistake_is_left_alone(load, tmp_path):
    runner = load(write_graph(tmp_path, SOUND), "graph")
    assert runner.start({"value": []}).status == "done"
    assert runner.values["log"] == ["side", "same"] * 3 and mistakes_of(runner) == []


def test_a_supervisors_hand_off_makes_none(load, tmp_path):
    runner = load(write_agent(tmp_path, ASYNC_TOOL_UNDER_A_SUPERVISOR))
    assert runner.start({"messages": ["Pay"]}).status == "done"
    assert mistakes_of(runner) == []


@pytest.mark.parametrize(
    "name", ["support_agent", "chatbot", "counter", *(f"+{each.key}" for each in PROJECT_TEMPLATES)]
)
def test_the_examples_and_templates_make_none(load, tmp_path, name):
    folder = tmp_path / "project"
    create_project(folder, name[1:]) if name.startswith("+") else shutil.copytree(EXAMPLES / name, folder)
    runner = load(folder)
    assert runner.start(json.loads((folder / "input.json").read_text(encoding="utf-8"))).status in ("done", "waiting")
    assert mistakes_of(runner) == []
