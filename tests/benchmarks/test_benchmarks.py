"""The benchmark runs, and judges by its targets. Nothing here depends on how fast anything is."""

import subprocess
import sys

from tests.benchmarks.records import LANGGRAPH, OURS, TUNED, Line
from tests.benchmarks.table import table_line
from tests.benchmarks.trial import ROOT

FIGURES = {OURS: {"time": 0.002}, LANGGRAPH: {"time": 0.1}, TUNED: {"time": 0.005}}


def test_the_ratio_is_to_the_best_peer():
    line = Line("Work", unit="ms", peers=[LANGGRAPH, TUNED], ratio=3)
    assert table_line(line, FIGURES, judged=True) == "| Work | 5 ms (tuned) | 2 ms | 2.5× | 3× | missed |"


def test_a_ceiling_needs_no_peer():
    line = Line("Work", unit="ms", peers=[], ceiling=3)
    assert table_line(line, FIGURES, judged=True) == "| Work |  | 2 ms |  | under 3 ms | met |"


def test_the_command_measures_both_sides():
    command = [sys.executable, "-X", "utf8", "-m", "tests.benchmarks", "--quick", "--only", "fan-out"]
    _, work, theirs, ours, *_ = subprocess.check_output(command, cwd=ROOT, encoding="utf-8").splitlines()[-1].split("|")
    assert ("Fan-out" in work, "µs" in theirs, "µs" in ours) == (True, True, True)
