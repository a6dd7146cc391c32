"""Nothing outlives Stop or the app. Unlike those in tests/hardship, these run on every platform."""

import subprocess
import time

import psutil
import pytest

from engine.worker.protocol.running import Printed, RunEnded, StartRun
from tests.command import CHECKOUT, command_line
from tests.projects import write_graph

STUCK = """
    def stuck(state):
        if os.path.exists("begun"):
            return {"log": ["went on"]}
        open("begun", "w").close()
        # The grandchild's parent is gone at once, so no walk of the tree of processes would find it.
        sleeper = "[sys.executable, '-c', 'import time; time.sleep(600)'], stdout=subprocess.DEVNULL"
        parent = f"import subprocess, sys; print(subprocess.Popen({sleeper}).pid)"
        print(os.getpid(), int(subprocess.check_output([sys._base_executable, "-c", parent])))
        sum(range(10**15))

    graph = chain(stuck=stuck).compile()
    """


def see_them_end(processes):
    try:
        deadline = time.monotonic() + 30
        while any(map(is_running, processes)):
            assert time.monotonic() < deadline
            time.sleep(0.005)
    finally:
        for process in filter(is_running, processes):
            process.kill()


def is_running(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_stop_ends_a_worker_that_holds_the_gil_and_an_orphan_of_its(load, tmp_path):
    runner = load(write_graph(tmp_path, STUCK))
    runner.submit(StartRun("t", [{}]))
    family = [psutil.Process(int(pid)) for pid in runner.until(Printed).text.split()]
    runner.stop()
    assert runner.until(RunEnded).status == "stopped"
    see_them_end(family)


@pytest.mark.in_process
def test_they_end_with_a_killed_command_whose_thread_goes_on_at_once(stepgraph, tmp_path):
    run = ("run", write_graph(tmp_path, STUCK), "--thread", "t")
    with subprocess.Popen(command_line(*run), cwd=CHECKOUT, stdout=subprocess.PIPE) as command:
        family = [psutil.Process(int(pid)) for pid in command.stdout.readline().split()]
        # On Windows, an environment's python.exe only starts the real one.
        family += psutil.Process(command.pid).children()
        command.kill()
    see_them_end(family)
    assert stepgraph(*run, "--json").json["values"] == {"log": ["went on"]}
