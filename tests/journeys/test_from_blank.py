import json
import subprocess
import sys

from PySide6.QtTest import QTest

from engine.constants import END, START
from studio.project.starters import create_project
from tests.journeys.person import LEFT

ON_LANGGRAPH = """
import json
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from graph import builder

graph, config = builder.compile(InMemorySaver()), {"configurable": {"thread_id": "1"}}
inputs = {"name": "Ada"}, Command(resume="no"), Command(resume="yes")
steps = [name for each in inputs for update in graph.stream(each, config) for name in update]
print(json.dumps([type(graph).__module__, steps, graph.get_state(config).values]))
"""


def test_a_looping_agent_with_an_approval_is_drawn_and_runs_here_and_on_langgraph(designer, tmp_path):
    create_project(tmp_path, "blank", "langgraph")
    designer.file = tmp_path / "graph.py"
    designer.start(tmp_path)

    designer.drop_template("model_call", designer.middle_of("greet", END), "agent")
    designer.drop_template("tools", designer.middle_of("agent", END), "tools")
    designer.drop_template("human_input", designer.middle_of("tools", END), "approve")
    designer.click_node("approve")
    designer.press("Ctrl+B")
    designer.pick("agent")
    assert designer.built == {
        (START, "greet"): "fixed",
        ("greet", "agent"): "fixed",
        ("agent", "tools"): "fixed",
        ("tools", "approve"): "fixed",
        ("approve", "agent"): "router",
        ("approve", END): "router",
    }

    # When to go round again is the one thing that only code can say.
    QTest.mouseDClick(designer.canvas.viewport(), LEFT, pos=designer.canvas.node_centre(("approve",)))
    designer.retype('return "__end__"', 'return "__end__" if state["answer"] == "yes" else "agent"')
    designer.press("Ctrl+S")
    designer.wait_for_graph()

    designer.press("F5")
    for answer in ("no", "yes"):
        designer.sees("Waiting for your answer in approve")
        step = designer.space.session.step
        designer.answer(answer)
        designer.wait_until(lambda step=step: designer.space.session.step is not step)
    designer.sees("Done")
    assert designer.space.session.moment.trail.visits["agent",] == 2

    module, steps, values = json.loads(subprocess.check_output([sys.executable, "-c", ON_LANGGRAPH], cwd=tmp_path))
    assert module.startswith("langgraph.")
    assert steps == ["greet", *["agent", "tools", "__interrupt__", "approve"] * 2]
    assert values == dict(designer.state)
