"""Keeps Python's garbage collector, which stops every thread while it works, from costing time or causing stalls."""

import gc
from collections.abc import Callable
from threading import Lock, Thread

# Importing, and reading a thread, make objects by the hundred thousand and no garbage. At Python's usual thresholds,
# half of the time goes on looking for some. With these, a young pass has few enough objects to take a frame at most.
_OBJECTS_BETWEEN_PASSES = 20_000
_YOUNGEST_PASSES_BETWEEN_YOUNG = 1
_YOUNG_PASSES_BETWEEN_FULL = 20
_THRESHOLD_OF_A_PAUSE = 1_000_000

_adjusting = Lock()


def collect_seldom() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_PASSES, _YOUNGEST_PASSES_BETWEEN_YOUNG, _YOUNG_PASSES_BETWEEN_FULL)


def freeze_existing_objects() -> None:
    """All that exists now is taken to last as long as the process, and no pass looks at it again."""
    gc.freeze()


class FullGcPause:
    """Suspends full collections, which would visit each of the million objects of a long thread.

    It begins when it is made, and ends with its `with` block or with `end_after`. Pauses may overlap.
    """

    def __init__(self) -> None:
        _raise_full_threshold(_THRESHOLD_OF_A_PAUSE)

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        _raise_full_threshold(-_THRESHOLD_OF_A_PAUSE)

    def end_after(self, work: Callable[[], None]) -> None:
        """The work is done on a thread of its own."""

        def finish() -> None:
            with self:
                work()

        Thread(target=finish, daemon=True).start()


def _raise_full_threshold(by: int) -> None:
    with _adjusting:
        youngest, young, full = gc.get_threshold()
        gc.set_threshold(youngest, young, max(full + by, _YOUNG_PASSES_BETWEEN_FULL))
