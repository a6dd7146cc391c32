"""What a person waits for in the window. Each figure comes from the real widgets and a real worker, painted offscreen.

With `--cpu`, a figure counts the window's processor time and, where Linux reports it, the worker's.
"""

import os
import time
from contextlib import contextmanager
from pathlib import Path
from random import Random
from statistics import median, quantiles

from tests.projects import write_graph

from .records import Benchmark, Line

_LOOP = """
    from langgraph.graph import add_messages
    from langchain_core.messages import AIMessage
    from tests.benchmarks.conversations import text

    class Chat(TypedDict, total=False):
        messages: Annotated[list, add_messages]
        count: int
        goal: int

    def speak(state):
        return {"messages": [AIMessage(text())], "count": state.get("count", 0) + 1}

    def count(state):
        return {"count": state["count"] + 1}

    builder = StateGraph(Chat).add_node(speak).add_node(count).add_edge(START, "speak").add_edge("speak", "count")
    builder.add_conditional_edges("count", lambda state: state["count"] < state["goal"], {True: "speak", False: END})
    graph = builder.compile().with_config(recursion_limit=10**6)
    """
_LARGE_VALUE = """
    def grow(state):
        size = state["value"]
        rows = [{"id": index, "text": f"{index:x} " * 16} for index in range(size // 200)]
        return {"value": {"text": "word " * (size // 10), "rows": rows}}

    graph = chain(grow=grow, after=None).compile()
    """
_FULL_STORE = """
    def fill(state, runtime):
        for n in range(state["value"]):
            runtime.store.put(("users", f"user {n % 500}"), f"note {n}", {"text": f"Likes number {n}", "rank": n})

    graph = chain(fill=fill).compile()
    """
_FAN_OUT = """
    builder = StateGraph(State).add_node("work", lambda sent: {"log": [sent]}).add_node("after", logs("after"))
    builder.add_conditional_edges(START, lambda state: [Send("work", n) for n in range(state["value"])], ["work"])
    graph = builder.add_edge("work", "after").compile()
    """


class Desk:
    """A window on one graph, with a clock."""

    def __init__(self, trial, file=None):
        from studio.ui.app import make_app
        from studio.ui.window import Window

        self.app, self._counts_cpu = make_app(), trial.clock == "process_time"
        self.window = Window()
        self.window.resize(1440, 900)
        self.window.show()
        if file:
            self._open(file)

    def _open(self, file):
        from studio.project.trust import set_trusted

        set_trusted(file.parent)
        self.window.open_path(file)
        self.window.opening.finish()
        self.space, self.session = self.window.workspace, self.window.workspace.session
        self.longest_stall = 0
        self.until(lambda: self.session.runner.is_up_to_date and self.space.editing.is_settled)
        self.until(lambda: not self.space.stage.canvas.is_arranging)
        assert self.session.runner.loaded, self.session.runner.load_failed
        # Reading the source for the other tabs goes on in threads for a moment more.
        while self.is_working():
            pass
        self._workers = _clocks_of_children()

    def is_working(self):
        before = time.process_time()
        time.sleep(0.2)
        self.paint()
        return time.process_time() - before > 0.02

    def now(self):
        return (
            time.process_time() + sum(map(time.clock_gettime, self._workers))
            if self._counts_cpu
            else time.perf_counter()
        )

    def until(self, condition):
        """Waits on the event loop, and notes the longest that one turn of it kept the window's thread busy."""
        from PySide6.QtCore import QEventLoop, QTimer

        nudge = QTimer(interval=50)
        nudge.start()
        while not condition():
            started = time.thread_time()
            self.app.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
            self.longest_stall = max(self.longest_stall, time.thread_time() - started)
        nudge.stop()

    def paint(self):
        # A layout in the first turn asks for painting in the second.
        self.app.processEvents()
        self.app.processEvents()

    def seconds(self, act):
        """From an act until the run, if it started one, has halted and the window is painted."""
        started, own = self.now(), time.thread_time()
        act()
        self.longest_stall = max(self.longest_stall, time.thread_time() - own)
        self.until(lambda: not (self.session.runner.is_busy or self.session.opening))
        own = time.thread_time()
        self.paint()
        self.longest_stall = max(self.longest_stall, time.thread_time() - own)
        return self.now() - started

    def run(self, input, pace="continue"):
        self.session.open_thread(None)
        seconds = self.seconds(lambda: self.space.stepping.run_value(input, pace))
        assert not self.session.moment.failure, self.session.moment.failure
        return seconds


def _clocks_of_children():
    children = (pid for file in Path("/proc/self/task").glob("*/children") for pid in file.read_text().split())
    # This is how Linux numbers the clock of another process.
    return [~int(pid) << 3 | 2 for pid in children]


def _project(trial, code):
    os.environ.update(
        STEPGRAPH_HOME=str(trial.folder / "home"), QT_QPA_PLATFORM="offscreen", QT_LOGGING_RULES="default.warning=false"
    )
    root = Path(__file__).parents[2]
    return write_graph(trial.folder / "project", f"\n    sys.path.append({str(root)!r}){code}")


@contextmanager
def _desk(trial, code):
    desk = Desk(trial, _project(trial, code))
    try:
        yield desk
    finally:
        desk.window.close()


def stepping(trial):
    with _desk(trial, _LOOP) as desk:
        desk.run({"goal": 1000}, "step")
        times = [desk.seconds(desk.window.commands["step"].trigger) for _ in range(trial.size(60))]
        assert desk.session.step.number == len(times)
        return {"time": median(times)}


def make_long_thread(trial):
    """Runs the first steps, and stores the rest in their image: running them would take quadratic time."""
    from engine.checkpoint.records import new_checkpoint_id
    from engine.checkpoint.rows import checkpoint_text, pack

    from .conversations import text

    with _desk(trial, _LOOP) as desk:
        desk.run({"goal": 4})
        thread, history = desk.session.thread_on_show, desk.session.runner.catalogue.history
        speaking, counting = (step.checkpoint for step in (thread.latest.parent, thread.latest.parent.parent))
        parent, rows = thread.latest.parent.id, [("DELETE FROM stepgraph_checkpoints WHERE id = ?", [thread.latest.id])]
        for number in range(4, trial.size(10_000) + 1):
            changes, like, said = {"count": ["=", number]}, counting, number // 2
            if number % 2:
                message = {"$": "message", "v": {"type": "ai", "content": text(), "id": f"message {said}"}}
                changes["messages"] = ["[", ["k", 0, said], ["a", message]]
                writes = [("count", None), ("messages", ["[", ["k", said, said + 1]])]
                like = speaking._replace(results=[speaking.results[0]._replace(writes=writes)])
            id, body = new_checkpoint_id(parent), pack(checkpoint_text(like._replace(step=number), ["{", changes]))
            rows.append(history.checkpoint_insert(thread.id, "", id, parent, False, body))
            parent = id
        history.write(rows)
        desk.session.open_thread(None)


def long_thread(trial):
    with _desk(trial, _LOOP) as desk:
        session = desk.session
        [thread] = session.runner.catalogue.threads()
        desk.longest_stall = 0
        opening = desk.seconds(lambda: session.open_thread(thread.id))
        steps = Random(0).choices(session.thread_on_show.scopes[""][1:], k=100)
        times = [desk.seconds(lambda step=step: session.select(step)) for step in steps]
        desk.seconds(lambda: session.open_thread(None))
        selecting = {"selecting": median(times), "slow selecting": quantiles(times, n=20)[-1]}
        return {"opening": opening, **selecting, "stall": desk.longest_stall}


def many_threads(trial):
    from studio.runner.history.housekeeping import duplicate_thread

    with _desk(trial, _LOOP) as desk:
        desk.run({"goal": 4})
        session = desk.session
        for number in range(trial.size(1_000)):
            duplicate_thread(
                session.runner.catalogue.history, session.thread_on_show.id, f"t{number}", f"case {number}"
            )
        return {"time": desk.seconds(lambda: (session.read(), session.show_news()))}


# A state is refused at 64 MB, which counts its containers too.
_MOST_BYTES = 3 * 10**7


def _stall(code, size):
    def measure(trial):
        with _desk(trial, code) as desk:
            desk.longest_stall = 0
            desk.run({"value": min(trial.size(size), _MOST_BYTES)})
            for tab in range(desk.space.bottom_tabs.count()):
                desk.space.bottom_tabs.setCurrentIndex(tab)
                for step in desk.session.thread_on_show.scopes[""][1:]:
                    desk.seconds(lambda step=step: desk.session.select(step))
            return {"stall": desk.longest_stall}

    return measure


def full_store(trial):
    with _desk(trial, _FULL_STORE) as desk:
        store, items = desk.space.store, trial.size(10_000)
        putting = desk.run({"value": items})
        desk.longest_stall, started = 0, desk.now()
        desk.seconds(lambda: desk.space.bottom_tabs.setCurrentWidget(store))
        desk.seconds(lambda: desk.until(lambda: len(store.listing.rows) == items))
        return {"putting": putting, "time": desk.now() - started, "stall": desk.longest_stall}


def watching(trial):
    """The unwatched run is the same graph on the same saver, in this process, with no debugger and no window."""
    from runpy import run_path

    from langgraph.checkpoint.sqlite import SqliteSaver

    input = {"goal": trial.size(2_000)}
    with SqliteSaver.from_conn_string(str(trial.folder / "unwatched.db")) as saver:
        graph = run_path(str(_project(trial, _LOOP)))["graph"].copy({"checkpointer": saver})
        graph.invoke({"goal": 10}, {"configurable": {"thread_id": "warm-up"}})
        unwatched = trial.seconds(lambda: graph.invoke(input, {"configurable": {"thread_id": "timed"}}))
    with _desk(trial, _LOOP) as desk:
        desk.run({"goal": 10})
        return {"ratio": desk.run(input) / unwatched}


def _line(title, figure, ceiling, unit="ms"):
    return Line(title, figure, unit, peers=(), ceiling=ceiling)


BENCHMARKS = [
    Benchmark("window-step", stepping, [_line("Step, to the painted result", "time", 30)]),
    Benchmark(
        "window-thread",
        long_thread,
        [
            _line("Opening a thread of 10,000 steps and 5,000 messages", "opening", 300),
            _line("Selecting a step of it, to the painted result: median", "selecting", 16),
            _line("The same: 95th percentile", "slow selecting", 16),
            _line("Longest stall, in opening it, selecting and leaving it", "stall", 100),
        ],
        prepare=make_long_thread,
    ),
    Benchmark("window-threads", many_threads, [_line("Listing 1,000 threads", "time", 100)]),
    Benchmark("window-value", _stall(_LARGE_VALUE, 10**7), [_line("Longest stall, with a 10 MB value", "stall", 100)]),
    Benchmark("window-fan-out", _stall(_FAN_OUT, 1_000), [_line("Longest stall, in a fan-out of 1,000", "stall", 100)]),
    Benchmark(
        "window-store",
        full_store,
        [
            _line("A run that puts 10,000 items in the store", "putting", None),
            _line("Opening the Store tab on them", "time", None),
            _line("The same: longest stall", "stall", 100),
        ],
    ),
    Benchmark(
        "window-watch", watching, [_line("A watched run of 2,000 steps, over an unwatched one", "ratio", 1.5, "×")]
    ),
]
