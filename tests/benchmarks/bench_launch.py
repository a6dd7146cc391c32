"""The app as a whole: how soon it draws a graph, what its processes hold, and whether that grows."""

import os
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

from tests.projects import copy_example

from .bench_window import Desk, _line, _project
from .records import Benchmark, Line

# The real command, but for an event loop that does as a person would, and says when each stage has been painted.
_WATCHED = """
from PySide6.QtCore import QEventLoop
from PySide6.QtWidgets import QApplication
from studio.cli import main

def watch(app):
    def report(is_there):
        while not is_there():
            app.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
        app.processEvents()
        print(flush=True)

    [window] = [each for each in app.topLevelWidgets() if hasattr(each, "workspace")]
    while not (space := window.workspace):
        app.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
    canvas, session = space.stage.canvas, space.session
    report(lambda: space.stage.shape.nodes and not canvas.is_arranging)
    report(lambda: session.runner.loaded)
    for act in ACTS:
        act()
        report(lambda: session.runner.is_up_to_date and not session.runner.is_busy and space.queries.is_idle)
        input()
    window.close()

QApplication.exec = watch
main()
"""


def _example(trial, name):
    from studio.project.trust import set_trusted

    _project(trial, "")
    set_trusted(folder := copy_example(name, trial.folder))
    return folder


def _launched(folder, acts="[]"):
    command = [sys.executable, "-c", _WATCHED.replace("ACTS", acts), folder]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)


def launching(trial):
    """It is always elapsed time. Neither project has been opened before, so Graphviz has to arrange it."""
    figures = {}
    for name in ("counter", "support_agent"):
        folder, started = _example(trial, name), time.perf_counter()
        with _launched(folder) as app:
            for stage in ("drawn", "loaded"):
                assert app.stdout.readline()
                figures[f"{name} {stage}"] = time.perf_counter() - started
    return figures


def opening(trial):
    """From the start page, in a process that has built no panel yet; then from that project to another."""
    from PySide6.QtCore import QEvent

    folders = {name: _example(trial, name) for name in ("counter", "support_agent")}
    desk, figures = Desk(trial), {}
    window = desk.window

    def stall_of(act, is_done):
        started = time.thread_time()
        act()
        desk.longest_stall = time.thread_time() - started
        desk.until(is_done)
        return desk.longest_stall

    def is_open():
        space = window.workspace
        return space and space.session.runner.loaded and space.queries.is_idle and not space.stage.canvas.is_arranging

    for name, folder in folders.items():
        figures[name] = stall_of(partial(window.open_path, folder), is_open)
    # Qt's own loop would have disposed of the first project's panels.
    desk.app.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    figures["theme"] = stall_of(partial(window.set_theme, "light"), lambda: True)
    window.close()
    return figures


def _holdings(pid):
    """What a process and its children hold, once they have come to rest. Shared pages are counted in each."""

    def family():
        children = (each for file in Path(f"/proc/{pid}/task").glob("*/children") for each in file.read_text().split())
        return [Path(f"/proc/{each}") for each in (pid, *children)]

    def memory():
        return os.sysconf("SC_PAGESIZE") * sum(int((each / "statm").read_text().split()[1]) for each in family())

    before = 0
    while before != (before := memory()):
        time.sleep(0.5)
    descriptors, threads = (sum(len(os.listdir(each / kind)) for each in family()) for kind in ("fd", "task"))
    return {"memory": before, "processes": len(family()), "descriptors": descriptors, "threads": threads}


def holding(trial):
    acts = '[window.commands["run"].trigger, session.reload]'
    figures = {}
    with _launched(_example(trial, "counter"), acts) as app:
        assert app.stdout.readline() and app.stdout.readline()
        for stage in ("running", "reloaded"):
            assert app.stdout.readline()
            figures[stage] = _holdings(app.pid)["memory"]
            app.stdin.write(b"\n")
    return figures


def growing(trial):
    from PySide6.QtCore import QEvent, QObject

    file = _example(trial, "counter") / "graph.py"
    desk = Desk(trial, file)

    def reload():
        before = desk.session.runner.loaded
        file.write_text(f"{file.read_text()}# Saved.\n")
        desk.until(lambda: desk.session.runner.loaded is not before and desk.space.editing.draft.is_current)

    def after(reloads):
        for _ in range(reloads):
            reload()
            for _ in range(5):
                desk.run({})
            # Qt's own loop would do this as it turns.
            desk.app.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        desk.until(lambda: not desk.is_working())
        desk.app.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        qobjects = sum(1 + len(each.findChildren(QObject)) for each in desk.app.topLevelWidgets())
        return _holdings(os.getpid()) | {"qobjects": qobjects}

    before, later = after(10), after(trial.size(100))
    desk.window.close()
    return {name: later[name] - before[name] for name in before}


_LINUX = None if sys.platform == "linux" else "Linux"

BENCHMARKS = [
    Benchmark(
        "launch",
        launching,
        [
            _line("Launch, to the counter example drawn", "counter drawn", 1_000),
            _line("Launch, to an agent that imports LangChain drawn", "support_agent drawn", 1_000),
            _line("The same: ready to run", "support_agent loaded", None),
        ],
        grows=False,
    ),
    Benchmark(
        "opening",
        opening,
        [
            _line("Opening a project from the start page: longest stall", "counter", 100),
            _line("Going on to an agent's project: longest stall", "support_agent", 100),
            _line("Changing the theme", "theme", 100),
        ],
        grows=False,
    ),
    Benchmark(
        "window-memory",
        holding,
        [
            _line("Memory of the window and all its processes, having run the counter", "running", 200, "MB"),
            _line("The same, after a reload", "reloaded", 200, "MB"),
        ],
        lacks=_LINUX,
        grows=False,
    ),
    Benchmark(
        "window-growth",
        growing,
        [
            _line("Growth over 500 runs, each in a new thread, and 100 reloads: memory", "memory", 5, "MB"),
            *(
                Line(f"The same: {name}", name.lower(), name, peers=(), ceiling=1)
                for name in ("processes", "descriptors", "threads", "QObjects")
            ),
        ],
        lacks=_LINUX,
        grows=False,
    ),
]
