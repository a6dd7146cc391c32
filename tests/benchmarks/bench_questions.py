"""Asking things of a long thread in the window: where a text appears, what a key held, and how another differs."""

from .bench_window import _desk, _line
from .records import Benchmark

_GRAPH = """
    from itertools import count

    runs = count(1)

    def work(state):
        left = state["value"] - 1
        return {"value": left, "log": [f"Run {next(runs)} ends"] if left == 0 else [f"{left} left"] * (left % 10 == 0)}

    builder = StateGraph(State).add_node(work).add_edge(START, "work")
    builder.add_conditional_edges("work", lambda state: state["value"] > 0, {True: "work", False: END})
    graph = builder.compile().with_config(recursion_limit=10**7)
    """


def asking(trial):
    from studio.ui.why.search import EXPRESSION, KEY, TEXT
    from studio.ui.widgets.picker import Picker

    steps = trial.size(2_000)
    with _desk(trial, _GRAPH) as desk:
        search, compare = desk.space.search, desk.space.compare

        def answered(ask, is_answered):
            started = desk.now()
            desk.seconds(ask)
            desk.until(is_answered)
            desk.paint()
            return desk.now() - started

        def searching(mode, text):
            seconds = answered(lambda: search.begin(mode, text), lambda: search.verdict.text() != "Searching…")
            assert search.rows.rowCount(), search.verdict.text()
            return seconds

        def comparing():
            compare.choose_other()
            field = desk.window.findChild(Picker).field
            field.setText(str(steps))
            seconds = answered(field.returnPressed.emit, lambda: compare.verdict.text() not in ("", "Comparing…"))
            assert compare.verdict.text() == f"First difference at step {steps}"
            return seconds

        for _ in range(2):
            desk.run({"value": steps})
        desk.space.bottom_tabs.setCurrentWidget(search)
        desk.paint()
        desk.longest_stall = 0
        modes = {"text": (TEXT, "Run 2 ends"), "key": (KEY, "log"), "expression": (EXPRESSION, "len(log)")}
        figures = {name: searching(*asked) for name, asked in modes.items()}
        return figures | {"compare": comparing(), "stall": desk.longest_stall}


BENCHMARKS = [
    Benchmark(
        "window-questions",
        asking,
        [
            _line("Searching a thread of 2,000 steps for a text", "text", None),
            _line("The same, for a key's history", "key", None),
            _line("The same, evaluating an expression at every step", "expression", None),
            _line("Comparing it with another, which differs at its end", "compare", None),
            _line("Longest stall in those", "stall", 100),
        ],
    )
]
