"""How quickly the window answers a keystroke, a file being opened, and a save in another editor.

These are waits, so they are always in elapsed time. Qt paints off screen.
"""

import os
from contextlib import contextmanager
from itertools import pairwise
from statistics import median
from time import perf_counter

from .records import Benchmark, Line

_FUNCTION = '''
def helper_{0}(state: dict, limit: int = {0}) -> dict:
    """Keeps the first few, and says how many there were."""
    kept = [each for each in state.get("items", []) if each][:limit]  # Blanks do not count.
    return {{"note": f"kept {{len(kept)}} of {0}"}}
'''
_AGENT = """\
from langchain.agents import create_agent
from langchain_openai import ChatOpenAI

agent = create_agent(ChatOpenAI(model="unused", api_key="unused", base_url="http://127.0.0.1"))
"""
_SAVES = 5


def _source(lines, imports=""):
    from tests.journeys.typist import SOURCE

    return imports + SOURCE + "".join(map(_FUNCTION.format, range(lines // 5)))


def _wait_until(condition):
    from PySide6.QtCore import QEventLoop, QTimer

    loop, poll = QEventLoop(), QTimer(interval=2)
    poll.timeout.connect(lambda: condition() and loop.quit())
    poll.start()
    loop.exec()
    poll.stop()


def _rest(seconds):
    end = perf_counter() + seconds
    _wait_until(lambda: perf_counter() > end)


@contextmanager
def _workspace(trial, source):
    os.environ.update(QT_QPA_PLATFORM="offscreen", STEPGRAPH_HOME=str(trial.folder / "home"))
    from PySide6.QtWidgets import QApplication

    from studio.project.trust import set_trusted
    from studio.ui.window import Window

    (file := trial.folder / "graph.py").write_text(source)
    app, window = QApplication([]), Window()
    window.resize(1440, 900)
    window.show()
    set_trusted(trial.folder)
    window.open_path(file)
    window.opening.finish()
    _wait_until(lambda: window.workspace.session.runner.is_up_to_date)
    _rest(2)
    yield window.workspace, file
    window.close()
    app.shutdown()


def typing(trial):
    from PySide6.QtCore import QCoreApplication
    from PySide6.QtTest import QTest

    from studio.ui.stage import CODE

    with _workspace(trial, _source(lines := trial.size(2_000))) as (workspace, _):
        edit, turns = workspace.stage.code.edit, [perf_counter()]
        workspace.stage.tabs.setCurrentIndex(CODE)
        _wait_until(lambda: turns.append(perf_counter()) or turns[-1] > turns[0] + 1)
        edit.mark_line(lines - 20)
        keystrokes = []
        for character in "total = sum(len(each) for each in range(100)) ":
            started = perf_counter()
            QTest.keyClick(edit, character)
            QCoreApplication.processEvents()
            keystrokes.append(perf_counter() - started)
            _rest(0.05)
    stall = max(later - earlier for earlier, later in pairwise(turns))
    return {"stall": stall, "usual": median(keystrokes), "slowest": max(keystrokes)}


def _saving_outside(imports, seconds_apart=1):
    def measure(trial):
        source, drawn, loaded = _source(trial.size(1_000), imports), [], []
        with _workspace(trial, source) as (workspace, file):
            stage, runner = workspace.stage, workspace.session.runner
            _rest(seconds_apart - 1)
            for path in ((f"added_{number}",) for number in range(_SAVES)):
                started = perf_counter()
                file.write_text(source.replace("graph = ", f"builder.add_node({path[0]!r}, first)\ngraph = "))
                _wait_until(lambda path=path: path in stage.canvas.positions())
                stage.canvas.viewport().repaint()
                drawn.append(perf_counter() - started)
                _wait_until(lambda: runner.is_up_to_date)
                loaded.append(perf_counter() - started)
                assert not runner.load_failed, runner.load_failed
                _rest(seconds_apart)
        return {"drawn": median(drawn), "loaded": median(loaded)}

    return measure


def _line(title, figure, ceiling=None):
    return Line(title, figure, "ms", peers=[], ceiling=ceiling)


BENCHMARKS = [
    Benchmark(
        "typing",
        typing,
        [
            _line("Opening a file of 2,000 lines: longest stall", "stall", 100),
            _line("A keystroke in it, until painted: median", "usual", 16),
            _line("A keystroke in it, until painted: slowest", "slowest", 50),
        ],
    ),
    Benchmark(
        "outside-save",
        _saving_outside(""),
        [_line("An outside save of 1,000 lines: redrawn", "drawn", 300), _line("The same: ready to run", "loaded")],
    ),
    Benchmark(
        "outside-save-langchain",
        _saving_outside(_AGENT, seconds_apart=4),
        [
            _line("The same, making an agent with langchain and langchain-openai: redrawn", "drawn", 300),
            _line("The same: ready to run", "loaded", 700),
        ],
    ),
]
