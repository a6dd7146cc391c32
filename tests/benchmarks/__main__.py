"""Prints the speed table."""

import platform
import sys
import time
from argparse import ArgumentParser, Namespace
from compileall import compile_dir
from statistics import median
from subprocess import CalledProcessError

from .records import OURS, Benchmark, Figures, all_benchmarks
from .table import HEADING, table_line
from .trial import ROOT, run_trial

_QUICK_SCALE = 0.1
_SECONDS_WORTH_REPEATING = 15


def main() -> None:
    benchmarks = all_benchmarks()
    parser = ArgumentParser(prog="python -m tests.benchmarks", description=__doc__)
    parser.add_argument("--only", action="append", choices=benchmarks, metavar="NAME", help=", ".join(benchmarks))
    parser.add_argument("--quick", action="store_true", help="a tenth of the size, and one trial")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the size of every workload")
    parser.add_argument("--trials", type=int, default=5, help="how many trials the median is taken of")
    parser.add_argument("--alone", action="store_true", help="leave LangGraph out")
    parser.add_argument("--cpu", action="store_true", help="count processor time, which a busy machine disturbs less")
    options = parser.parse_args()
    if options.quick:
        options.scale, options.trials = options.scale * _QUICK_SCALE, 1
    for package in ("engine", "studio"):
        # As installing would, and as it has for the peer.
        compile_dir(ROOT / package, quiet=1)
    clock = "processor time" if options.cpu else "elapsed time"
    print(f"Python {platform.python_version()}, {platform.system()}, scale {options.scale:g}, {clock}\n\n{HEADING}")
    failed = []
    for name in options.only or benchmarks:
        try:
            _report(benchmarks[name], options)
        except CalledProcessError:
            failed.append(name)
    sys.exit(f"Failed: {', '.join(failed)}." if failed else 0)


def _report(benchmark: Benchmark, options: Namespace) -> None:
    if benchmark.lacks:
        print(f"Skipped {benchmark.name}: it needs {benchmark.lacks}.", file=sys.stderr)
    elif options.scale > 1 and not benchmark.grows:
        print(f"Skipped {benchmark.name}: it has no larger size.", file=sys.stderr)
    else:
        by_side = _measure(benchmark, options)
        for line in benchmark.lines:
            print(table_line(line, by_side, judged=options.scale == 1), flush=True)


def _measure(benchmark: Benchmark, options: Namespace) -> dict[str, Figures]:
    alone = options.alone or (benchmark.peer_is_quadratic and options.scale > 1)
    sides = [OURS] if alone else [OURS, *dict.fromkeys(peer for line in benchmark.lines for peer in line.peers)]
    trials: dict[str, list[Figures]] = {side: [] for side in sides}
    # The sides take turns, so that a slow spell of the machine falls on all of them.
    for _ in range(options.trials):
        for side in list(sides):
            started = time.monotonic()
            trials[side].append(
                run_trial(benchmark, side, options.scale, "process_time" if options.cpu else "perf_counter")
            )
            if time.monotonic() - started > _SECONDS_WORTH_REPEATING:
                sides.remove(side)
    return {side: {name: median(each[name] for each in runs) for name in runs[0]} for side, runs in trials.items()}


main()
