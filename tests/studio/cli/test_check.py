import pytest

from tests.projects import line_of, write_graph, write_manifest

pytestmark = pytest.mark.in_process

GRAPHS = """
good = StateGraph(State).add_node("a", logs("a")).add_edge(START, "a").compile()
builder = StateGraph(State).add_node("a", logs("a")).add_edge(START, "a")
builder.add_node("island", logs("island"))
bad = builder.compile()
graph = good
"""


def test_a_new_project_has_no_faults(stepgraph, tmp_path):
    assert stepgraph("new", tmp_path / "new", "--template", "approval", "--imports", "langgraph").returncode == 0
    assert "from langgraph.graph" in (tmp_path / "new" / "graph.py").read_text()
    done = stepgraph("check", tmp_path / "new")
    assert (done.returncode, done.stdout) == (0, "")


@pytest.mark.parametrize("option", ["--template", "--imports"])
def test_a_wrong_choice_for_a_new_project_is_a_wrong_call(stepgraph, tmp_path, option):
    assert stepgraph("new", tmp_path / "new", option, "other").returncode == 2


def test_all_graphs_are_checked_unless_one_is_named(stepgraph, tmp_path):
    file = write_graph(tmp_path, GRAPHS)
    write_manifest(tmp_path, graphs={"good": "./graph.py:good", "bad": "./graph.py:bad", "again": "graph:bad"})
    for project in (tmp_path, file):
        done = stepgraph("check", project)
        [fault] = done.stdout.splitlines()
        assert done.returncode == 1
        assert fault.startswith(f"graph.py:{line_of(file, 'island')}: 'island' never runs")
    assert stepgraph("check", tmp_path, "--graph", "good").returncode == 0
    assert stepgraph("check", tmp_path, "--graph", "other").returncode == 2


def test_a_graph_that_does_not_load_is_checked_from_its_source(stepgraph, tmp_path):
    file = write_graph(tmp_path, f"import absent_package{GRAPHS}")
    done = stepgraph("check", file)
    failure, fault = done.stdout.splitlines()
    assert done.returncode == 1
    assert failure.startswith(f"graph.py:{line_of(file, 'absent')}: ModuleNotFoundError")
    assert "'island' never runs" in fault


def test_a_syntax_error_is_one_fault(stepgraph, tmp_path):
    file = write_graph(tmp_path, "graph = (")
    done = stepgraph("check", file)
    assert (done.returncode, len(done.stdout.splitlines())) == (1, 1)
    assert done.stdout.startswith(f"graph.py:{line_of(file, 'graph = (')}: ")


def test_a_name_that_the_engine_lacks_is_given_as_the_project_wrote_it(stepgraph, tmp_path):
    file = tmp_path / "graph.py"
    file.write_text("from langgraph.graph import NoSuchGraph\n")
    done = stepgraph("check", file)
    assert "graph.py:1: ImportError: Stepgraph's engine does not provide langgraph.graph.NoSuchGraph." in done.stdout
