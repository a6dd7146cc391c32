"""`pytest tests/journeys --stalls` reports the longest that each test kept the window's thread busy, and with what.

A stall is processor time, so a busy machine disturbs it little. It ends when the event loop turns, or when the test
goes on to its next act. The stack is sampled by a signal, which Windows does not have.
"""

import signal
import time
from collections import Counter
from pathlib import Path
from traceback import walk_stack

import pytest

from studio.gc_tuning import collect_seldom, freeze_existing_objects

_ROOT = Path(__file__).parents[1]
_PRODUCT, _TESTS = str(_ROOT / "studio"), str(_ROOT / "tests")
_SECONDS_BETWEEN_SAMPLES = 0.004
_LONG = 0.07
"""A stall of so many seconds is reported even where its test has a longer one."""
_CAUSES = 12
"""How many functions are named for a stall, each with the milliseconds spent in it and in what it called."""


class Stopwatch:
    def __init__(self):
        self.stalls = [(0, "")]
        self._act, self._samples, self._sampled_at = None, [], time.thread_time()

    def sample(self, _signal, frame):
        stack = [(each.f_code, line) for each, line in walk_stack(frame)]
        act = next((_place(code, line) for code, line in stack if code.co_filename.startswith(_TESTS)), None)
        if act != self._act:
            self.end_stall()
        self._act = act
        # What the test works out for itself is not the window's doing.
        if calls := [code.co_qualname for code, _ in reversed(stack) if code.co_filename.startswith(_PRODUCT)]:
            self._samples.append((calls, time.thread_time() - self._sampled_at))
        self._sampled_at = time.thread_time()

    def end_stall(self):
        samples, self._samples, spent = self._samples, [], Counter()
        for calls, seconds in samples:
            spent.update(dict.fromkeys(calls, seconds))
        if samples:
            causes = ", ".join(f"{call} {seconds * 1000:.0f}" for call, seconds in spent.most_common(_CAUSES))
            self.stalls.append((sum(seconds for _, seconds in samples), f"at {self._act}\n\t{causes}"))
        self._sampled_at = time.thread_time()


def _place(code, line):
    return f"{Path(code.co_filename).name}:{line}"


def pytest_addoption(parser):
    parser.addoption("--stalls", action="store_true", help="report the longest stall of the window in each test")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    if not (item.config.getoption("stalls") and "qapp" in item.fixturenames):
        return (yield)
    collect_seldom()
    freeze_existing_objects()
    stopwatch, loop = Stopwatch(), item.funcargs["qapp"].eventDispatcher()
    loop.awake.connect(stopwatch.end_stall)
    signal.signal(signal.SIGPROF, stopwatch.sample)
    signal.setitimer(signal.ITIMER_PROF, _SECONDS_BETWEEN_SAMPLES, _SECONDS_BETWEEN_SAMPLES)
    try:
        return (yield)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        loop.awake.disconnect(stopwatch.end_stall)
        stopwatch.end_stall()
        longest, *others = sorted(stopwatch.stalls, reverse=True)
        item.user_properties += [("stall", each) for each in (longest, *others) if each is longest or each[0] > _LONG]


def pytest_terminal_summary(terminalreporter):
    reports = [*terminalreporter.getreports("passed"), *terminalreporter.getreports("failed")]
    stalls = [(*stall, each.nodeid) for each in reports for name, stall in each.user_properties if name == "stall"]
    for seconds, cause, test in sorted(stalls, reverse=True):
        terminalreporter.write_line(f"{seconds * 1000:5.0f} ms  {test}, {cause}")
