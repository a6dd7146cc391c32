"""What a benchmark is made of."""

import gc
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules

OURS, LANGGRAPH, TUNED = "ours", "langgraph", "tuned"

Figures = Mapping[str, float]
"""What one trial measured, by name: times in seconds, sizes in bytes."""


@dataclass(frozen=True)
class Trial:
    """One side's turn at a benchmark, in a fresh process. On our side, `import langgraph` gives the engine."""

    side: str
    scale: float
    folder: Path
    clock: str = "perf_counter"

    def size(self, usual: int) -> int:
        return max(2, round(usual * self.scale))

    def middle(self, usual: int) -> range:
        """The turns to time, out of `size(usual)`. Where each costs more than the last, these cost the average."""
        count = self.size(usual)
        skipped = max(count - usual, 0) // 2
        return range(skipped, count - skipped)

    def seconds(self, work: Callable[[], object]) -> float:
        now = getattr(time, self.clock)
        # The collector stays on. This only keeps the garbage of the set-up from being charged to the work.
        gc.collect()
        started = now()
        work()
        return now() - started


@dataclass(frozen=True)
class Line:
    """One line of the table."""

    title: str
    figure: str = "time"
    unit: str = "µs"
    peers: Sequence[str] = (LANGGRAPH,)
    """The ratio is to the best of these. With none, the line shows our figure alone."""
    ratio: float | None = None
    """The target, as the peer's figure over ours."""
    ceiling: float | None = None
    """The target, as the most that our figure may be, in `unit`."""


@dataclass(frozen=True)
class Benchmark:
    name: str
    measure: Callable[[Trial], Figures]
    lines: Sequence[Line]
    prepare: Callable[[Trial], object] | None = None
    """Fills the trial's folder first, in a process of its own."""
    peer_is_quadratic: bool = False
    """Then the peer would take too long, or too much memory, above the usual size, and is left out there."""
    lacks: str | None = None
    """What it needs and this machine does not have."""
    grows: bool = True
    """False where it has no size, or its usual one is ten times another's already. It is left out above that."""


def all_benchmarks() -> dict[str, Benchmark]:
    names = [module.name for module in iter_modules([str(Path(__file__).parent)]) if module.name.startswith("bench_")]
    return {each.name: each for name in names for each in import_module(f"{__package__}.{name}").BENCHMARKS}


def peak_memory() -> float:
    """The most memory that this process has held. Windows does not say."""
    if sys.platform == "win32":
        return float("nan")
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
