import json

import pytest

from studio.bundled import EXAMPLES
from tests.command import run_command
from tests.projects import copy_example, line_of, write_graph, write_manifest

pytestmark = pytest.mark.in_process

COUNTER, NUMBERS = EXAMPLES / "counter", '{"i": 1000, "j": 123}'
ASKING = 'graph = chain(a=None, ask=lambda state: {"value": interrupt("sure?")}, z=None).compile()'


def test_the_counter_keeps_what_no_node_writes():
    done = run_command("run", COUNTER, "--input", NUMBERS, "--thread", "t", "--json")
    assert done.json == {"thread": "t", "status": "done", "values": {"i": 11, "j": 123}, "interrupts": []}
    assert done.returncode == 0


def test_the_counter_with_a_plain_dict_keeps_only_what_was_last_returned(stepgraph, tmp_path):
    file = copy_example("counter", tmp_path) / "graph.py"
    file.write_text(file.read_text().replace("StateGraph(State)", "StateGraph(dict)"))
    assert stepgraph("run", file, "--input", NUMBERS, "--json").json["values"] == {"i": 11}


def test_a_question_waits_and_is_answered_by_a_later_call(stepgraph, tmp_path):
    file = write_graph(tmp_path, ASKING)
    waiting = stepgraph("run", file, "--json")
    assert (waiting.returncode, waiting.json["status"], waiting.json["interrupts"][0]["value"]) == (
        0,
        "waiting",
        "sure?",
    )
    answered = stepgraph("run", file, "--thread", waiting.json["thread"], "--resume", "null", "--json").json
    assert (answered["status"], answered["values"]) == ("done", {"log": ["a", "z"], "value": None})


def test_set_stores_what_was_typed_and_from_makes_a_branch(stepgraph, tmp_path):
    file = write_graph(tmp_path, "graph = chain(a=None, b=None).compile()")
    stepgraph("run", file, "--thread", "t")
    before_b = next(
        step for step in stepgraph("history", file, "--thread", "t", "--json").json if step["next"] == ["b"]
    )
    forked = stepgraph("run", file, "--from", before_b["checkpoint"], "--set", '{"log": ["typed"]}', "--json").json
    assert (forked["thread"], forked["values"]["log"]) == ("t", ["typed", "b"])

    steps = stepgraph("history", file, "--thread", "t", "--json").json
    assert list(steps[0]) == ["checkpoint", "parent", "step", "next", "values"]
    assert [step["values"]["log"] for step in steps if not step["next"]] == [["a", "b"], ["typed", "b"]]
    assert [step["parent"] for step in steps].count(before_b["checkpoint"]) == 2
    assert [thread["thread"] for thread in stepgraph("history", file, "--json").json] == ["t"]


def test_nothing_that_a_node_prints_or_reads_touches_the_json(tmp_path):
    code = """
        print("on import")

        def noisy(state):
            print("from Python")
            os.write(1, b"from C\\n")
            subprocess.run([sys.executable, "-c", "print('from a child')"])
            return {"value": sys.stdin.read()}

        graph = chain(noisy=noisy).compile()
        """
    done = run_command("run", write_graph(tmp_path, code), "--json")
    assert done.json["values"]["value"] == ""
    assert "on import" in done.stderr and "from Python" in done.stderr


def test_a_failure_names_the_users_line_and_shows_none_of_our_frames(stepgraph, tmp_path):
    file = write_graph(tmp_path, 'graph = chain(a=None, b=lambda state: state["absent"]).compile()')
    done = stepgraph("run", file, "--json")
    assert (done.returncode, done.json["status"], done.json["values"]) == (1, "failed", {"log": ["a"]})
    *_, cause, hint = done.stderr.splitlines()
    assert cause == f"graph.py:{line_of(file, 'absent')}: b failed: KeyError: 'absent'"
    assert hint.startswith("The input was empty.")
    assert done.stderr.count("File ") == 1


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("graph = chain(a=None.compile()  # here", "SyntaxError: '(' was never closed"),
        ("import not_installed  # here", "No module named 'not_installed'"),
        ("sys.exit(4)  # here", "sys.exit(4)"),
        ('graph = chain(a=None).add_edge("a", "bb").compile()  # here', "unknown node `bb`"),
        ('graph = chain(ab=None).add_conditional_edges("ab", lambda s: "abb").compile()  # here', "Did you mean 'ab'?"),
    ],
)
def test_a_fault_in_the_code_gives_file_line_and_cause(stepgraph, tmp_path, code, cause):
    file = write_graph(tmp_path, code)
    done = stepgraph("run", file, "--json")
    assert (done.returncode, done.json["status"]) == (1, "failed")
    assert done.stderr.startswith(f"graph.py:{line_of(file, '# here')}: ") and cause in done.stderr


@pytest.mark.parametrize(
    ("manifest", "message"),
    [
        ('{\n"graphs": }', "langgraph.json:2: this is not JSON"),
        ('{\n"graphs": []}', 'langgraph.json:2: "graphs" is wrong'),
        ('{"graphs": {\n"a": "./gone.py:graph"}}', "langgraph.json:2: the graph 'a' is in ./gone.py"),
        ('{"graphs": {\n"a": "./graph.py"}}', "langgraph.json:2: 'a' must name a file and a variable"),
        ('{"graphs": {"a": "./graph.py:grahp"}}', "graph.py has nothing named 'grahp'. Did you mean 'graph'?"),
    ],
)
def test_a_fault_in_the_manifest_gives_line_and_cause(stepgraph, tmp_path, manifest, message):
    write_graph(tmp_path, ASKING)
    (tmp_path / "langgraph.json").write_text(manifest)
    done = stepgraph("run", tmp_path)
    assert done.returncode == 1 and message in done.stderr and "Traceback" not in done.stderr


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["--input", "{i: 1}"], 2, "--input is not JSON"),
        (["--input", "[1]"], 1, "must be a JSON object. Its keys can be i, j"),
        (["--graph", "countr"], 2, "Did you mean 'counter'?"),
        (["--resume", "1"], 2, "Name it with --thread"),
        (["--resume", "1", "--thread", "absent"], 1, "There is no thread 'absent'"),
        (["--from", "absent"], 1, "no checkpoint 'absent'"),
        (["--set", '{"ii": 1}'], 1, "The state has no key 'ii'"),
        (["--python", "no-such-python"], 2, "no such interpreter"),
    ],
)
def test_a_wrong_call_names_its_cause_and_leaves_no_thread(stepgraph, arguments, status, message):
    done = stepgraph("run", COUNTER, *arguments)
    assert done.returncode == status and message in done.stderr and "Traceback" not in done.stderr
    assert stepgraph("history", COUNTER, "--json").json == []


def test_several_graphs_need_a_name_except_for_a_known_thread(stepgraph, tmp_path):
    write_graph(tmp_path, f"{ASKING}\nother = chain(x=None).compile()")
    write_manifest(tmp_path, graphs={"one": "./graph.py:graph", "two": "./graph.py:other"})
    assert stepgraph("run", tmp_path).returncode == 2
    assert stepgraph("run", tmp_path, "--graph", "one", "--thread", "t").returncode == 0
    assert stepgraph("run", tmp_path, "--thread", "t", "--graph", "two").returncode == 2
    assert stepgraph("run", tmp_path, "--thread", "t", "--resume", "1", "--json").json["status"] == "done"


def test_export_lists_what_can_be_edited(stepgraph, tmp_path):
    assert stepgraph("export", EXAMPLES / "support_agent", "-o", tmp_path / "g.json").returncode == 0
    graph = json.loads((tmp_path / "g.json").read_text())
    assert {"id": "research", "editable": True} in graph["nodes"]
    assert {"source": "agent", "target": "tools", "conditional": True, "label": "call"} in graph["edges"]
    assert stepgraph("export", COUNTER, "-o", tmp_path / "g.gif").returncode == 2


def test_silent_mistakes_go_to_standard_error_and_fail_nothing(stepgraph, tmp_path):
    file = write_graph(tmp_path, 'graph = chain(a=lambda state: {"valeu": 1}).compile()')
    done = stepgraph("run", file, "--json")
    assert (done.returncode, done.json["status"]) == (0, "done")
    assert "warning: a wrote a key that the state lacks. 'valeu' was dropped. Did you mean 'value'?" in done.stderr


def test_export_draws_a_graph_that_does_not_load_from_its_source_and_says_so(stepgraph, tmp_path):
    file = copy_example("counter", tmp_path) / "graph.py"
    file.write_text(f"import not_installed\n{file.read_text()}")
    done = stepgraph("export", file, "-o", tmp_path / "g.json")
    assert done.returncode == 1 and "graph.py:1: ModuleNotFoundError" in done.stderr
    assert {"id": "n2", "editable": True} in json.loads((tmp_path / "g.json").read_text())["nodes"]
