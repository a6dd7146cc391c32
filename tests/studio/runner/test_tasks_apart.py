"""One task at a time: stepping it, retrying it, and running its node alone."""

from threading import Semaphore

import pytest

from engine.worker.protocol.inquiries import TryNode
from engine.worker.protocol.loading import Loaded
from engine.worker.protocol.running import Breakpoint, Proceed, RunEnded, RunPaused
from studio.runner.threads.tasks import pending_tasks
from studio.runner.trial import Trial
from tests.projects import write_graph

# Beside one another: a node, two Sends and a subgraph. Each call is noted in a file, which outlasts the worker.
FAN = """
    def calls(name):
        {kind} node(state):
            title = name + str(state.get("value", ""))
            with open("calls", "a") as file:
                print(title, file=file)
            if title == "{broken}":
                {fault}
            return {{"log": [title]}}
        return node

    builder = chain(plain=calls("plain")).add_node("sent", calls("sent"))
    builder.add_node("sub", chain(x=calls("x"), y=calls("y")).compile()).add_edge(START, "sub")
    graph = builder.add_conditional_edges(START, lambda state: [Send("sent", {{"value": n}}) for n in (1, 2)]).compile()
    """
RESULT = ["plain", "x", "y", "sent1", "sent2"]
either_kind = pytest.mark.parametrize("kind", ["def", "async def"])


def fan(folder, kind="def", broken="", fault="pass"):
    return write_graph(folder, FAN.format(kind=kind, broken=broken, fault=fault))


def calls_in(folder):
    return (folder / "calls").read_text().split()


def tasks_of(runner):
    thread = runner.thread
    return pending_tasks(thread, thread.latest)


@either_kind
def test_tasks_stepped_in_any_order_give_the_same_result(load, tmp_path, kind):
    runner = load(fan(tmp_path, kind))
    runner.start({}, pace="step")
    plain, sub, first, second = (task.id for task in tasks_of(runner))
    runner.go("step", task=second)
    assert [task.status for task in tasks_of(runner)] == ["next", "next", "next", "ran"]
    runner.go("step", task=sub)
    runner.stop()
    runner.until(RunEnded)
    assert isinstance(runner.start(pace="step", task=first), RunPaused)
    assert calls_in(tmp_path) == ["sent2", "x", "y", "sent1"]
    assert (runner.go("step", task=plain).status, runner.values["log"]) == ("done", RESULT)
    assert len(calls_in(tmp_path)) == 5


@either_kind
@pytest.mark.parametrize("fault", ["raise ValueError", "os._exit(9)"])
@pytest.mark.parametrize(("broken", "index"), [("plain", 0), ("y", 1), ("sent2", 3)])
def test_after_a_fix_only_the_failed_task_runs_again(load, tmp_path, kind, fault, broken, index):
    runner = load(fan(tmp_path, kind, broken, fault))
    runner.start({}, pace="step")
    others = [task.id for task in tasks_of(runner)]
    del others[index]
    for task in others:
        runner.go("step", task=task)
    assert runner.go().status == "failed"
    before = calls_in(tmp_path)
    fan(tmp_path, kind)
    runner.load()
    assert (runner.start().status, runner.values["log"]) == ("done", RESULT)
    assert calls_in(tmp_path) == [*before, broken]


def dump_of(runner):
    """Without the paused run's claim, which is renewed every few seconds."""
    return [line for line in runner.catalogue.history.connection.iterdump() if "stepgraph_claims" not in line]


@pytest.mark.parametrize("fault", ["raise ValueError", "os._exit(9)"])
def test_siblings_that_finished_beside_a_failure_are_not_run_again(load, tmp_path, fault):
    gate = "while not os.path.exists('go'): threading.Event().wait(0.01)\n                "
    runner = load(fan(tmp_path, "def", "sent2", gate + fault))
    runner.start({}, pace="step")
    runner.proceed(Proceed("continue"))
    while [task.status for task in tasks_of(runner)].count("ran") < 3:
        runner.wait()
    (tmp_path / "go").touch()
    assert runner.until(RunEnded).status == "failed"
    fan(tmp_path)
    runner.load()
    assert (runner.start().status, runner.values["log"]) == ("done", RESULT)
    assert sorted(calls_in(tmp_path)) == sorted([*RESULT, "sent2"])


def test_a_worker_that_dies_is_replaced_unasked(load, tmp_path):
    runner = load(write_graph(tmp_path, "graph = chain(a=lambda state: os._exit(9)).compile()"))
    assert runner.start({}).failure.node == ("a",)
    assert runner.is_recovering and runner.until(Loaded)


@either_kind
def test_step_keeps_to_the_subgraph_that_the_person_is_in(load, tmp_path, kind):
    code = f"""
        {kind} slow(state):
            threading.Event().wait(0.05)

        left, right = chain(x=slow, y=slow, z=slow).compile(), chain(**dict.fromkeys("pqrstuvw")).compile()
        graph = chain(left=left, last=None).add_node("right", right).add_edge(START, "right").compile()
        """
    runner = load(write_graph(tmp_path, code))
    runner.set_breakpoints([Breakpoint("before", ("left", "x"))])
    events = [runner.start({}), runner.go("step"), runner.go("into"), runner.go("step")]
    assert [runner.thread.steps[each.checkpoint].next[0].target for each in events] == ["x", "y", "z", "last"]


def test_running_to_a_node_pauses_there_once(load, tmp_path):
    runner = load(fan(tmp_path))
    paused = runner.start({}, until=["sub", "y"])
    assert runner.thread.steps[paused.checkpoint].next[0].target == "y"
    assert runner.go().status == "done"


def tried(runner, node, input, **options):
    woken = Semaphore(0)
    trial = Trial(runner.project, runner.graph, TryNode("t", node, input, **options), woken.release)
    while not trial.result:
        woken.acquire()
        trial.poll()
    trial.close()
    return trial.result


@either_kind
def test_a_node_runs_alone_beside_a_paused_run_and_leaves_history_as_it_was(load, tmp_path, kind):
    runner = load(fan(tmp_path, kind, "sent0", "os._exit(9)"))
    runner.start({}, pace="step")
    stored = dump_of(runner)
    result = tried(runner, ["sub", "x"], {"value": 5})
    assert (result.writes, result.next) == ((("log", ["x5"]),), ("y",))
    assert tried(runner, ["sub"], {}).writes == (("log", ["x", "y"]),)
    assert tried(runner, ["sent"], {"value": 0}, is_sent=True).failure.message == "Python exited with status 9."
    assert dump_of(runner) == stored
    assert (runner.go().status, runner.values["log"]) == ("done", RESULT)


def test_a_node_run_alone_may_ask_and_its_writes_to_the_store_are_not_kept(load, tmp_path):
    code = """
        def ask(state, *, store):
            print(store.get(("notes",), "a"))
            store.put(("notes",), "a", {"n": 1})
            interrupt("Sure?")

        graph = chain(ask=ask).compile()
        """
    runner = load(write_graph(tmp_path, code))
    results = [tried(runner, ["ask"], {}) for _ in range(2)]
    assert [(each.questions, each.output) for each in results] == [(("Sure?",), "None\n")] * 2
