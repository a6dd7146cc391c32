import pytest

pytestmark = pytest.mark.in_process

SOURCE = """\
from langgraph.graph import END, START, StateGraph

builder = StateGraph(dict)
builder.add_node("a", lambda state: state)
builder.add_edge(START, "a")
graph = builder.compile()
"""


@pytest.fixture
def file(tmp_path):
    (tmp_path / "graph.py").write_text(SOURCE)
    return tmp_path / "graph.py"


def test_edits_go_on_while_the_graph_has_no_entry(stepgraph, file):
    edits = ["remove-node a", "add-node b", "add-edge START b", "add-edge b __end__", "rename-node b c"]
    for edit in edits:
        done = stepgraph("edit", file, *edit.split())
        assert done.returncode == 0, done.stderr
    assert 'builder.add_node("c", b)\nbuilder.add_edge(START, "c")\nbuilder.add_edge("c", END)\n' in file.read_text()
    assert stepgraph("run", file, "--input", '{"x": 1}', "--json").json["values"] == {"x": 1}


def test_a_diff_is_only_shown(stepgraph, file):
    done = stepgraph("edit", file, "remove-edge", "START", "a", "--diff")
    assert done.stdout.startswith("--- graph.py\n")
    assert '\n-builder.add_edge(START, "a")\n' in done.stdout
    assert file.read_text() == SOURCE


@pytest.mark.parametrize(
    ("edit", "status", "message"),
    [
        ("add-edge a z", 1, "graph.py:3: There is no node named 'z'"),
        ("add-edge a", 2, "SOURCE TARGET"),
        ("zap a", 2, "add-node"),
    ],
)
def test_a_refusal_and_a_wrong_call_differ_in_status(stepgraph, file, edit, status, message):
    done = stepgraph("edit", file, *edit.split())
    assert (done.returncode, done.stdout) == (status, "")
    assert message in done.stderr
    assert file.read_text() == SOURCE
