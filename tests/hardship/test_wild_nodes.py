"""Code that crashes, floods, forks, eats memory or returns monsters: in a node and on import, through each front."""

import os
import signal
import sys
from contextlib import contextmanager

import pytest

from engine.worker.protocol.running import Printed, RunEnded, StartRun
from studio.runner.store.memory import Memory
from tests.command import CHECKOUT
from tests.hardship.processes import descendants, is_running, peak_megabytes, see_them_end, wait_until
from tests.projects import write_graph, write_manifest
from tests.serving import Server

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="These tests watch processes through /proc.")

CAP = 2_000_000_000
MISDEEDS = """
    import ctypes, multiprocessing, signal, time

    def segfault():
        ctypes.string_at(0)

    def killed():
        os.kill(os.getpid(), signal.SIGKILL)

    def recursion():
        return recursion()

    def greed():
        hoard = []
        while True:
            hoard.append(bytes(100_000_000))

    def leak():
        hoard = []
        while True:
            hoard.append(b"x" * 10_000_000)
            ctypes.PyDLL(None).usleep(10_000)

    def leak_in_a_child():
        if not os.fork():
            hoard = b"x" * 500_000_000
        time.sleep(600)

    def long_text():
        return "x" * 70_000_000

    def many_items():
        return [0] * 5_000_000

    def one_text_many_times():
        return ["x" * 1_000_000] * 100_000

    def one_blob_many_times():
        return ([b"x" * 1_000_000] * 100_000,)

    def cube():
        return [[[0] * 1_000] * 1_000] * 1_000

    def doubling():
        value = [0] * 100
        for _ in range(60):
            value = [value, value]
        return value

    def deep():
        value = []
        for _ in range(10_000):
            value = [value]
        return value

    def circle():
        value = {}
        value["left"] = value["right"] = value
        return value

    def gil():
        ctypes.PyDLL(None).sleep(600)

    def flood():
        while True:
            print("again")
            os.write(1, b"raw\\n")

    def long_question():
        interrupt("what " * 1_000_000)

    def fine():
        return "fine"

    def wild(state):
        open("in-" + state["value"], "w").close()
        return {"value": globals()[state["value"]]()}

    graph = chain(first=None, wild=wild, last=None).compile()
    """
FAILURES = {
    "segfault": "signal 11",
    "killed": "signal 9",
    "recursion": "RecursionError",
    "greed": "MemoryError",
    "leak": "more than 0.4 GB of memory (to allow more, set STEPGRAPH_MEMORY_GB)",
    **dict.fromkeys(
        ["long_text", "many_items", "one_text_many_times", "one_blob_many_times", "cube", "doubling"], "more than 64 MB"
    ),
}


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Its workers are under a small cap on memory. The system's own limit saves the machine if that should fail."""
    monkeypatch.setenv("STEPGRAPH_MEMORY_GB", "0.4")
    cap = f"\n    import resource\n    resource.setrlimit(resource.RLIMIT_DATA, ({CAP}, {CAP}))"
    write_graph(tmp_path, f"{cap}\n    resource.setrlimit(resource.RLIMIT_CORE, (0, 0)){MISDEEDS}")
    return write_manifest(tmp_path, graphs={"wild": "./graph.py:graph"})


@contextmanager
def growing_by_less_than(megabytes, pid):
    with open(f"/proc/{pid}/clear_refs", "w") as peak:
        peak.write("5")
    before = peak_megabytes(pid)
    yield
    assert peak_megabytes(pid) - before < megabytes


def test_the_window_outlives_them_all(person, project):
    person.start(project)
    person.open_bottom("Output")

    def run(misdeed, status):
        person.space.session.open_thread(None)
        person.space.stepping.run_value({"value": misdeed}, "continue")
        person.sees(status)

    with growing_by_less_than(100, os.getpid()):
        for misdeed, cause in FAILURES.items():
            run(misdeed, "Failed in wild")
            assert cause in person.space.session.moment.failure.message, misdeed
            assert person.state == {"log": ["first"], "value": misdeed}
        for misdeed in ("deep", "circle"):
            run(misdeed, "Done")
            assert "holds itself, or is over 100 levels deep" in str(person.state["value"])
        for misdeed in ("gil", "flood"):
            run(misdeed, "Running wild")
            person.press("Shift+F5")
            person.sees("Stopped before wild")
        run("long_question", "Waiting for your answer in wild")
        run("fine", "Done")


@pytest.mark.parametrize("misdeed", ["segfault", "doubling", "leak_in_a_child"])
def test_a_command_names_the_node_and_the_cause(stepgraph, project, misdeed):
    done = stepgraph("run", project, "--json", "--input", f'{{"value": "{misdeed}"}}')
    assert (done.returncode, done.json["values"]["log"]) == (1, ["first"])
    assert "wild failed" in done.json["error"] and FAILURES[misdeed.partition("_")[0]] in done.json["error"]


@pytest.mark.in_process
def test_a_row_past_the_cap_on_memory_fails_alone_and_a_cap_must_be_a_number(stepgraph, project, monkeypatch):
    (rows := project / "rows.jsonl").write_text('{"value": "leak"}\n{"value": "fine"}\n')
    done = stepgraph("batch", project, rows, "--jobs", "1", "--json")
    assert [row["status"] for row in done.json["rows"]] == ["failed", "done"]
    assert FAILURES["leak"] in done.stdout
    monkeypatch.setenv("STEPGRAPH_MEMORY_GB", "8G")
    assert "STEPGRAPH_MEMORY_GB is '8G'. Give it a number" in stepgraph("run", project).stderr


def test_what_forks_have_in_common_counts_once(load, project):
    with (project / "graph.py").open("a") as source:
        source.write(
            "model = b'x' * 100_000_000\n"
            "graph = chain(pool=lambda state: {'log': multiprocessing.Pool(5).map(time.sleep, [1.3] * 5)}).compile()"
        )
    assert load(project).start({}).status == "done"


def test_the_server_fails_each_such_run_alone(project, tmp_path_factory):
    (site := tmp_path_factory.mktemp("site") / "sitecustomize.py").write_text(
        "import sys\nif 'serve' in sys.orig_argv:\n"
        "    from studio.runner.serving import dispatcher\n    dispatcher._SECONDS_TO_HEED_A_CANCEL = 1\n"
    )
    path = os.pathsep.join(map(str, (site.parent, CHECKOUT)))
    with Server(project, PYTHONPATH=path) as server, growing_by_less_than(100, server.process.pid):
        for misdeed in ("greed", "recursion", "long_text", "cube"):
            ended = server.client.runs.wait(None, "wild", input={"value": misdeed}, raise_error=False)
            assert FAILURES[misdeed] in str(ended["__error__"]), misdeed
        for misdeed in ("flood", "gil"):
            run = server.client.runs.create(thread := server.thread(), "wild", input={"value": misdeed})["run_id"]
            wait_until((project / f"in-{misdeed}").exists)
            server.client.runs.cancel(thread, run, wait=True)
            assert server.client.threads.get_state(thread)["next"] == ["wild"]
        for misdeed in ("deep", "circle"):
            with pytest.raises(Exception, match="holds itself, or is too deep"):
                server.client.runs.wait(None, "wild", input={"value": misdeed})
        assert server.client.runs.wait(None, "wild", input={"value": "fine"})["log"] == ["first", "last"]


def test_a_state_that_grows_without_end_is_stopped_at_the_limit(load, tmp_path):
    code = """
        builder = chain(more=lambda state: {"log": ["x" * 9_000_000]})
        graph = builder.add_edge("more", "more").compile()
        """
    runner = load(write_graph(tmp_path, code))
    assert "more than 64 MB" in runner.start({}).failure.message
    assert len(runner.values["log"]) == 7


def test_a_monster_is_refused_by_the_store_and_leaves_no_item(load, project):
    with (project / "graph.py").open("a") as source:
        source.write(
            "graph = chain(keep=lambda state, store: store.put(('a',), 'b', {'c': globals()[state['value']]()}))"
            ".compile()"
        )
    runner = load(project)
    for misdeed, cause in {"doubling": "'b' holds more than 64 MB", "circle": "RecursionError"}.items():
        assert cause in runner.start({"value": misdeed}).failure.message
    assert not Memory(runner.catalogue.history).items()


def test_a_monster_from_a_task_that_ends_before_its_sibling_is_refused_too(load, project):
    with (project / "graph.py").open("a") as source:
        source.write("graph = chain(wild=wild).add_node('slow', lambda state: time.sleep(0.2))")
        source.write(".add_edge(START, 'slow').compile()")
    assert "more than 64 MB" in load(project).start({"value": "doubling"}).failure.message


def test_on_import_they_leave_the_window_able_to_load_the_mended_file(person, project):
    file = project / "graph.py"
    sound = file.read_text()
    runner = person.start(project).space.session.runner
    for misdeed in ("segfault", "greed"):
        file.write_text(f"{sound}{misdeed}()\n")
        person.wait_until(lambda cause=FAILURES[misdeed]: cause in str(runner.load_failed))
    for misdeed in ("gil", "flood"):
        file.write_text(f"{sound}open('{misdeed}', 'w').write(str(os.getpid()))\n{misdeed}()\n")
        person.wait_until(lambda mark=project / misdeed: mark.exists() and mark.read_text())
    file.write_text(sound)
    person.wait_until(lambda: runner.is_up_to_date and not runner.load_failed)
    see_them_end([int((project / misdeed).read_text()) for misdeed in ("gil", "flood")])


def test_a_flood_of_lines_comes_whole_but_in_few_events(load, tmp_path):
    code = """
        def count(state):
            for number in range(15_000):
                print(number, flush=True)

        graph = chain(count=count).compile()
        """
    runner, texts = load(write_graph(tmp_path, code)), []
    runner.submit(StartRun("t", [{}]))
    while isinstance(event := runner.until(Printed, RunEnded), Printed):
        texts.append(event.text)
    assert "".join(texts).split() == [str(number) for number in range(15_000)]
    assert len(texts) < 5_000


def test_children_neither_speak_for_the_worker_nor_outlive_it_unless_they_are_detached(load, tmp_path):
    code = """
        import multiprocessing, time

        def shout(letter):
            for _ in range(3):
                print(letter * 30_000)

        def start(state):
            pool = [multiprocessing.get_context("fork").Process(target=shout, args=letter) for letter in "abc"]
            for step in ("start", "join"):
                for child in pool:
                    getattr(child, step)()
            if not (stray := os.fork()):
                return {"log": ["from a child"]}
            os.waitpid(stray, 0)
            if not (daemon := os.fork()):
                os.setsid()
                time.sleep(600)
            while os.getsid(daemon) != daemon:
                time.sleep(0.001)
            return {"value": [os.getpid(), daemon, subprocess.Popen(["sleep", "600"]).pid]}

        graph = chain(start=start, last=None).compile()
        """
    runner, printed = load(write_graph(tmp_path, code)), ""
    runner.submit(StartRun("t", [{}]))
    while isinstance(event := runner.until(Printed, RunEnded), Printed):
        printed += event.text
    worker, daemon, child = runner.values["value"]
    try:
        assert set(printed) == set("abc\n")
        assert (event.status, runner.values["log"], runner.catalogue.thread("t").branches) == ("done", ["last"], 1)
        assert child in descendants(worker)
        runner.close()
        see_them_end([worker, child])
        assert is_running(daemon)
    finally:
        os.kill(daemon, signal.SIGKILL)
