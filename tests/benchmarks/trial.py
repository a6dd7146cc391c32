"""Runs one trial in a process of its own, so that neither side inherits the other's imports, caches or garbage."""

import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from .records import OURS, Benchmark, Figures, Trial, all_benchmarks

ROOT = Path(__file__).parents[2]
_FIGURES = "figures.json"


def run_trial(benchmark: Benchmark, side: str, scale: float, clock: str) -> Figures:
    with TemporaryDirectory(prefix="stepgraph-benchmark-") as folder:
        for stage in ["prepare", "measure"] if benchmark.prepare else ["measure"]:
            command = [sys.executable, "-m", __name__, benchmark.name, stage, side, str(scale), folder, clock]
            subprocess.run(command, cwd=ROOT, env={**os.environ, "LANGSMITH_TRACING": "false"}, check=True)
        return json.loads(Path(folder, _FIGURES).read_text())


def _run_stage(name: str, stage: str, side: str, scale: str, folder: str, clock: str) -> None:
    if side == OURS:
        from engine.compat.hook import install

        install()
    figures = getattr(all_benchmarks()[name], stage)(Trial(side, float(scale), Path(folder), clock))
    if stage == "measure":
        Path(folder, _FIGURES).write_text(json.dumps(figures))


if __name__ == "__main__":
    _run_stage(*sys.argv[1:])
