"""Whether a step costs the same however many came before it: each is measured at one size, and at ten times that."""

from .bench_steps import add_one, loop_of
from .records import Benchmark, Line
from .saving import sqlite_saver, stored_bytes, thread

_STEPS_IN_A_SHORT_THREAD = 10


def at_two_sizes(trial, threads_for):
    """`threads_for` gives the lengths of the threads that make up a size."""
    figures = {}
    for name, times in [("warm-up", 0.1), ("usual", 1), ("tenfold", 10)]:
        figures |= {f"{name} {figure}": each for figure, each in _fill(trial, f"{name}.db", threads_for(times)).items()}
    return figures


def _fill(trial, file, lengths):
    graph = loop_of(add_one).compile(sqlite_saver(trial, file))

    def run():
        for number, steps in enumerate(lengths):
            assert graph.invoke({"count": 0, "goal": steps}, thread(f"{number}"))["count"] == steps

    seconds = trial.seconds(run)
    # A new saver remembers nothing of the runs.
    reader = loop_of(add_one).compile(sqlite_saver(trial, file))
    reading = trial.seconds(lambda: reader.get_state(thread("0")))
    return {"time": seconds / sum(lengths), "size": stored_bytes(trial, file) / sum(lengths), "reading": reading}


def long_thread(trial):
    return at_two_sizes(trial, lambda times: [trial.size(10_000 * times)])


def many_threads(trial):
    return at_two_sizes(trial, lambda times: [_STEPS_IN_A_SHORT_THREAD] * trial.size(100 * times))


def _lines(usual, tenfold):
    return [
        Line(f"{title}: {what}", f"{size} {figure}", unit, peers=[])
        for what, figure, unit in [
            ("a step", "time", "µs"),
            ("its size", "size", "B"),
            ("`get_state`", "reading", "ms"),
        ]
        for title, size in [(usual, "usual"), (tenfold, "tenfold")]
    ]


BENCHMARKS = [
    Benchmark("long-thread", long_thread, _lines("A thread of 10,000 steps", "A thread of 100,000 steps"), grows=False),
    Benchmark(
        "many-threads", many_threads, _lines("100 threads of 10 steps", "1,000 threads of 10 steps"), grows=False
    ),
]
