import os
import select
import signal
import subprocess
import sys

import pytest

from engine.worker.protocol.loading import Loaded
from engine.worker.protocol.running import Breakpoint, Printed, RunEnded, RunPaused, StartRun
from studio.runner.threads.tasks import pending_at_any_depth, printed_on_branch
from studio.runner.threads.trail import Trails
from studio.runner.why.provenance import Provenance
from tests.command import command_line
from tests.projects import write_graph

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="watches processes through a named pipe")

NESTED = """
    calls = []

    def counts(name):
        {kind} node(state):
            calls.append(name)
            print(name)
            return {{"value": list(calls)}}
        return node

    inner = chain(x=counts("x"), y=counts("y")).compile()
    graph = chain(a=counts("a"), sub=inner, z=counts("z")).compile()
    """


def next_nodes(runner, paused):
    step = runner.thread.steps[paused.checkpoint]
    return "/".join((*step.path, *(route.target for route in step.next)))


@pytest.mark.parametrize("kind", ["def", "async def"])
@pytest.mark.parametrize(
    ("pace", "stops"), [("step", ["a", "sub", "z"]), ("into", ["a", "sub", "sub/x", "sub/y", "z"])]
)
def test_pausing_runs_nothing_twice(load, tmp_path, kind, pace, stops):
    runner = load(write_graph(tmp_path, NESTED.format(kind=kind)))
    event, seen = runner.start({}, pace=pace), []
    while isinstance(event, RunPaused):
        seen.append(next_nodes(runner, event))
        event = runner.go(pace)
    assert (seen, event.status, runner.values["value"]) == (stops, "done", ["a", "x", "y", "z"])


def test_a_run_stopped_inside_a_subgraph_goes_on_from_there(load, tmp_path):
    runner = load(write_graph(tmp_path, NESTED.format(kind="def")))
    runner.set_breakpoints([Breakpoint("before", ("sub", "y"))])
    assert runner.start({}).hit
    runner.stop()
    assert runner.until(RunEnded).status == "stopped"
    thread = runner.thread
    assert [task.path for task in pending_at_any_depth(thread, thread.latest)] == [("sub",), ("sub", "y")]
    assert (runner.start().status, runner.values["value"]) == ("done", ["a", "x", "y", "z"])

    thread = runner.thread
    assert [text for _, text in printed_on_branch(thread, thread.latest, 100)] == ["a\n", "x\n", "y\n", "z\n"]
    assert Trails(thread).at(thread.latest).visits[("sub", "x")] == 1


def test_each_list_item_knows_the_task_that_wrote_it(load, tmp_path):
    runner = load(
        write_graph(tmp_path, 'graph = chain(a=None, c=None).add_node("b", logs("b")).add_edge(START, "b").compile()')
    )
    runner.start({"log": ["given"]})
    thread = runner.thread
    origins = [Provenance(thread).of(thread.latest, "log", index) for index in range(4)]
    assert [origin.writer for origin in origins] == ["input", "a", "b", "c"]


def test_a_value_that_cannot_be_stored_is_described_and_the_run_goes_on(load, tmp_path):
    runner = load(write_graph(tmp_path, 'graph = chain(a=lambda state: {"value": threading.Lock()}, b=None).compile()'))
    assert runner.start({}).status == "done"
    assert runner.values["value"] == {"$": "opaque", "v": "a _thread.lock"}


def test_two_writers_of_one_key_fail_at_a_node(load, tmp_path):
    code = """
        writes = lambda state: {"value": 1}
        graph = chain(a=writes).add_node("b", writes).add_edge(START, "b").compile()
        """
    failure = load(write_graph(tmp_path, code)).start({}).failure
    assert failure.node == ("a",) and "At key 'value'" in failure.message


@pytest.mark.parametrize("stuck", ["threading.Event().wait()", "__import__('re').match('(a+)+b', 'a' * 99)"])
def test_stop_works_on_a_node_that_never_returns(load, tmp_path, stuck):
    runner = load(write_graph(tmp_path, f"graph = chain(a=None, b=lambda state: print('in') or {stuck}).compile()"))
    runner.submit(StartRun("t", [{}]))
    runner.until(Printed)
    runner.stop()
    assert runner.until(RunEnded).status == "stopped"
    assert runner.values == {"log": ["a"]}
    assert runner.is_recovering and runner.until(Loaded)


@posix_only
def test_neither_the_worker_nor_its_children_outlive_a_killed_app(tmp_path):
    os.mkfifo(tmp_path / "alive")
    code = """
        def stay(state):
            pipe = open("alive", "w")
            subprocess.Popen([sys.executable, "-c", "import signal; print(flush=True); signal.pause()"], stdout=pipe)
            threading.Event().wait()

        graph = chain(stay=stay).compile()
        """
    app = subprocess.Popen(command_line("run", write_graph(tmp_path, code)))
    with open(tmp_path / "alive", "rb", buffering=0) as alive:
        alive.readline()
        app.send_signal(signal.SIGKILL)
        app.wait()
        # The pipe ends only when every process that holds it has.
        assert select.select([alive], [], [], 30)[0] and alive.read() == b""


def test_a_key_that_is_printed_or_raised_stays_out_of_history(load, tmp_path):
    (tmp_path / ".env").write_text("SOME_API_KEY=sk-0123456789")
    code = """
        def leak(state):
            print("using", os.environ["SOME_API_KEY"])
            raise PermissionError(os.environ["SOME_API_KEY"])

        graph = chain(leak=leak).compile()
        """
    runner = load(write_graph(tmp_path, code))
    assert runner.start({}).failure.message == "PermissionError: [SOME_API_KEY]"
    stored = repr(runner.catalogue.history.last_halt("t", "", runner.thread.latest.id))
    assert "using [SOME_API_KEY]" in stored and "sk-0123" not in stored


def test_what_click_and_a_subtask_print_is_kept_with_the_node(load, tmp_path):
    code = """
        import click
        from langgraph.func import task

        inner = task(lambda: print("subtask"), name="inner")
        graph = chain(a=lambda state: click.echo("click") or inner().result()).compile()
        """
    runner = load(write_graph(tmp_path, code))
    assert runner.start({}).status == "done"
    assert [text for _, text in printed_on_branch(runner.thread, runner.thread.latest, 100)] == ["click\nsubtask\n"]
