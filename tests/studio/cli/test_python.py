import os

from studio.bundled import EXAMPLES


def test_a_script_gets_the_engine_its_arguments_and_its_exit_status(stepgraph, tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import sys, engine.types, langgraph.types\n"
        "from langgraph.constants import Send\n"
        "print(Send is engine.types.Send is langgraph.types.Send, sys.argv[1:])\n"
        "sys.exit(7)\n"
    )
    done = stepgraph("python", script, "--help", "-m")
    assert (done.returncode, done.stdout) == (7, "True ['--help', '-m']\n")


def test_the_counters_stream_yields_only_what_each_node_wrote(stepgraph):
    code = "from graph import graph; print(list(graph.stream({'i': 1000, 'j': 123})))"
    done = stepgraph("python", "-B", "-c", code, env={**os.environ, "PYTHONPATH": str(EXAMPLES / "counter")})
    assert done.stdout.strip() == str([{"n1": {"i": 1}}, *({"n2": {"i": i}} for i in range(2, 12))])


def test_a_users_own_engine_module_wins(stepgraph, tmp_path):
    (tmp_path / "engine.py").write_text("OWNER = 'the user'")
    (tmp_path / "script.py").write_text("import langgraph.graph, engine; print(engine.OWNER, langgraph.graph.END)")
    assert stepgraph("python", tmp_path / "script.py").stdout == "the user __end__\n"


def test_another_distribution_in_the_namespace_is_let_through_and_absent_core_is_named(stepgraph, tmp_path):
    (tmp_path / "langgraph" / "checkpoint").mkdir(parents=True)
    (tmp_path / "langgraph" / "checkpoint" / "theirs.py").write_text("print('theirs')")
    (tmp_path / "script.py").write_text("import langgraph.checkpoint.theirs\nimport langgraph.graph.no_such_part")
    done = stepgraph("python", tmp_path / "script.py")
    assert done.stdout == "theirs\n" and "does not provide langgraph.graph.no_such_part" in done.stderr
