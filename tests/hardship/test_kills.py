"""`kill -9` at seeded random moments. STEPGRAPH_KILLS=200 gives the full count in place of one of each kind."""

import os
import random
import re
import signal
import sys
import time
from collections import Counter
from contextlib import closing, contextmanager, suppress

import pytest

from engine.worker.protocol.running import RunEnded, StartRun
from studio.project.home import intents_folder
from studio.project.project import find_project
from studio.runner.history.catalogue import Catalogue
from studio.runner.threads.thread import Thread
from studio.text.intent_log import finish_interrupted_edits
from tests.hardship.processes import descendants, kill_leaving_nothing, see_them_end, started, wait_until
from tests.projects import write_graph

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="These tests watch processes through /proc.")

ROUNDS = 40
LOOP = f"""
    import time

    def begin(name, state):
        with open(os.environ["BEGUN"], "a") as file:
            file.write(f"{{os.getpid()}} {{len(state['log'])}} {{name}}\\n")

    def first(state):
        return {{"value": {{"edits": []}}}}

    def quick(state):
        begin("quick", state)
        if len(state["log"]) % 4:
            state["value"]["edits"].append(len(state["log"]))

    def slow(state):
        begin("slow", state)
        time.sleep(0.002)
        return {{"log": ["slow"]}}

    def gather(state):
        begin("gather", state)
        while len(state["log"]) == {ROUNDS * 2 - 1} and not os.path.exists(os.environ["BEGUN"] + ".killed"):
            time.sleep(0.01)
        return {{"log": ["gather"]}}

    builder = chain(first=first).add_node(quick).add_node(slow).add_node(gather)
    builder.add_edge("first", "quick").add_edge("first", "slow").add_edge(["quick", "slow"], "gather")
    builder.add_conditional_edges("gather", lambda now: ["quick", "slow"] if len(now["log"]) < {ROUNDS * 2} else END)
    graph = builder.compile()
    """
WIRED = """
    def first(state):
        return {}

    builder = StateGraph(State)
    builder.add_node("first", first)
    builder.add_edge(START, "first")
    graph = builder.compile()
    """
KINDS = ["command run app", "command run worker", "window run app", "window run worker", "window save", "command save"]
KILLS = [(seed, KINDS[seed % len(KINDS)]) for seed in range(int(os.environ.get("STEPGRAPH_KILLS", len(KINDS))))]
WINDOW = "tests.hardship.busy_window"


@pytest.mark.parametrize(("seed", "kind"), [kill for kill in KILLS if "run" in kill[1]])
def test_a_killed_run_keeps_its_steps_and_goes_on_at_once(seed, kind, tmp_path, monkeypatch, load):
    chance, file, begun = random.Random(seed), write_graph(tmp_path / "project", LOOP), tmp_path / "begun"
    monkeypatch.setenv("BEGUN", str(begun))
    begun.touch()

    def tasks_begun():
        return [line.split() for line in begun.read_text().splitlines()]

    with started(WINDOW if "window" in kind else "studio", "run", file) as app:
        if kind.endswith("app") and seed >= len(KINDS) and chance.random() < 0.25:
            # While the graph loads, or the run is first recorded.
            wait_until(lambda: descendants(app.pid))
            time.sleep(chance.uniform(0, 0.6))
        else:
            enough = chance.randint(1, ROUNDS * 3 - 1)
            wait_until(lambda: len(tasks_begun()) >= enough, pause=0.001)
            time.sleep(chance.uniform(0, 0.004))
        if kind.endswith("worker"):
            family = descendants(app.pid)
            os.kill(int(tasks_begun()[0][0]), signal.SIGKILL)
            with closing(Catalogue(find_project(file).history)) as catalogue:
                [thread] = catalogue.threads()
                wait_until(lambda: not catalogue.claims.holder_of(thread.id))
                assert "signal 9" in catalogue.thread(thread.id).failure.message
            if "command" in kind:
                assert app.wait() == 1
                see_them_end(family)
            else:
                assert app.poll() is None
        if app.poll() is None:
            kill_leaving_nothing(app)

    before = tasks_begun()
    begun.with_suffix(".killed").touch()
    runner = load(file)
    assert runner.catalogue.history.query("PRAGMA integrity_check") == [("ok",)]
    [name] = [each.id for each in runner.catalogue.threads()] or ["new"]
    thread = Thread(runner.catalogue.history, name)
    if before:
        assert len(thread.values(thread.latest)["log"]) >= int(before[-1][1])
    runner.submit(StartRun(name, [] if thread.latest else [{}]))
    assert runner.until(RunEnded) == RunEnded("done")
    thread.refresh()
    edits = [*range(2, ROUNDS * 2, 4)]
    assert thread.values(thread.latest) == {"log": ["slow", "gather"] * ROUNDS, "value": {"edits": edits}}
    repeated = {step for (step, _), times in Counter(tuple(task[1:]) for task in tasks_begun()).items() if times > 1}
    assert repeated <= {task[1] for task in before[-1:]}
    assert os.listdir(file.parent) == ["graph.py"]


@pytest.mark.parametrize(("seed", "kind"), [kill for kill in KILLS if "save" in kill[1]])
def test_a_killed_save_leaves_the_old_source_or_the_new_and_nothing_else(seed, kind, tmp_path):
    chance, file = random.Random(seed), write_graph(tmp_path, WIRED)
    old, unchanged = file.read_text(), tmp_path.stat().st_mtime_ns
    command = (WINDOW, "save", file) if "window" in kind else ("studio", "edit", file, "rename-node", "first", "second")
    with started(*command) as app:
        # A save takes a millisecond or so, and begins by making a file.
        for _ in range(chance.randint(1, 3) if "window" in kind else 1):
            wait_until(lambda since=unchanged: tmp_path.stat().st_mtime_ns != since, pause=0)
            unchanged = tmp_path.stat().st_mtime_ns
        if seed >= len(KINDS):
            time.sleep(chance.uniform(0, 0.002) * chance.random())
        with suppress(ProcessLookupError):
            kill_leaving_nothing(app)
    assert os.listdir(tmp_path) == ["graph.py"]
    now = file.read_text()
    if "window" in kind:
        typed = re.findall(r"^# (\d+)\n", now, re.MULTILINE)
        assert now == old.replace("def logs", "".join(f"# {number}\n" for number in range(len(typed))) + "def logs")
    else:
        assert now in (old, old.replace("first", "second"), old.replace('"first"', '"second"'))


@pytest.fixture
def cut_rename(tmp_path):
    """Edits three files, in a process that is cut short."""
    files = [tmp_path.resolve() / f"{name}.py" for name in "abc"]

    @contextmanager
    def cut(moment, signal_name="SIGKILL"):
        for file in files:
            file.write_bytes(b"old")
        with started("tests.hardship.cut_edit", moment, signal_name, *files) as process:
            os.waitid(os.P_PID, process.pid, os.WEXITED | os.WSTOPPED | os.WNOWAIT)
            yield files
        wait_until(lambda: not [*tmp_path.glob(".*.tmp"), *intents_folder().glob(".*.tmp")])

    return cut


def texts_of(files):
    return [file.read_text() for file in files]


@pytest.mark.parametrize("moment", range(5))
def test_an_edit_of_several_files_is_whole_or_absent_after_a_kill_at_any_point(cut_rename, moment):
    with cut_rename(moment) as files:
        written = max(moment - 1, 0)
        assert texts_of(files) == ["new"] * written + ["old"] * (3 - written)
        said = list(finish_interrupted_edits())
    assert texts_of(files) == ["new" if written else "old"] * 3
    assert ["has now been finished" in each for each in said] == [True] * (written in (1, 2))
    assert not os.listdir(intents_folder())


@pytest.mark.parametrize("changed", [0, 2])
def test_a_cut_edit_is_left_alone_while_it_may_go_on_and_once_a_file_has_changed(cut_rename, changed):
    with cut_rename(2, "SIGSTOP") as files:
        assert not list(finish_interrupted_edits())
    files[changed].write_text("mine")
    before = texts_of(files)
    [said] = finish_interrupted_edits()
    assert "cannot be finished" in said and str(files[changed]) in said
    assert texts_of(files) == before


@pytest.mark.in_process
def test_the_next_command_or_window_finishes_a_cut_edit_and_says_so(cut_rename, stepgraph, person, tmp_path):
    project = write_graph(tmp_path / "project", WIRED)
    with cut_rename(2) as files:
        assert "The edit “Rename” was cut short. It has now been finished" in stepgraph("history", project).stderr
    assert texts_of(files) == ["new"] * 3
    with cut_rename(3):
        assert f"finished in {files[2]}." in person.start(project).space.stage.notices.text.text()
    assert texts_of(files) == ["new"] * 3


@pytest.mark.parametrize("when", ["graph = chain(stuck=stuck).compile()", "stuck(None)"])
def test_a_worker_that_holds_the_gil_ends_with_the_app_and_so_does_its_child(when, tmp_path):
    code = f"""
        import ctypes

        def stuck(state):
            subprocess.Popen(["sleep", "600"])
            ctypes.PyDLL(None).system(b"touch stuck; sleep 600")

        {when}
        """
    with started("studio", "run", write_graph(tmp_path, code)) as app:
        wait_until((tmp_path / "stuck").exists)
        kill_leaving_nothing(app)


def test_graphviz_ends_with_the_app_in_the_middle_of_a_drawing(tmp_path, monkeypatch):
    (tmp_path / "drawing.py").write_text(
        "from studio.layout.graphviz import Graphviz\n"
        "edges = ';'.join(f'{a}->{b}' for a in range(150) for b in range(150))\n"
        "with Graphviz(600) as graphviz:\n"
        "    graphviz.render('digraph {}', 'dot', 'json')\n"
        "    graphviz.render(f'digraph {{{edges}}}', 'dot', 'json')\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))

    def has_been_asked(pid):
        with open(f"/proc/{pid}/stat") as stat:
            return int(stat.read().rpartition(")")[2].split()[11]) > 40

    with started("drawing") as app:
        wait_until(lambda: any(map(has_been_asked, descendants(app.pid))))
        kill_leaving_nothing(app)


@pytest.mark.parametrize("is_first_step_of_its_run", [False, True])
def test_an_edit_in_place_outlives_a_kill_in_its_step(is_first_step_of_its_run, load, tmp_path):
    code = f"""
        import time

        def edit(state):
            state["value"]["edits"].append("once")

        def die(state):
            if not os.path.exists("died"):
                open("died", "w").close()
                # Time for its sibling to be saved. With too little, the test only proves less.
                time.sleep(0.2)
                os.kill(os.getpid(), 9)

        builder = chain(first=None, edit=edit).add_node(die).add_edge("first", "die")
        graph = builder.compile(interrupt_after=["first"] * {is_first_step_of_its_run})
        """
    runner = load(write_graph(tmp_path, code))
    ends = [runner.start({"value": {"edits": []}}), *(runner.start() for _ in range(1 + is_first_step_of_its_run))]
    assert [each.status for each in ends[-2:]] == ["failed", "done"]
    assert runner.values["value"] == {"edits": ["once"]}
