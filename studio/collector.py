"""Keeps Python's collector, which stops every thread while it works, from costing time or causing stalls."""

import gc

# Importing, and reading a thread, make objects by the hundred thousand and no garbage. At Python's usual thresholds,
# half of the time goes on looking for some. With these, a young pass has few enough objects to take a frame at most.
_OBJECTS_BETWEEN_PASSES = 20_000
_YOUNGEST_PASSES_BETWEEN_YOUNG = 1
_YOUNG_PASSES_BETWEEN_FULL = 20


def collect_seldom() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_PASSES, _YOUNGEST_PASSES_BETWEEN_YOUNG, _YOUNG_PASSES_BETWEEN_FULL)


def set_imports_aside() -> None:
    """All that exists now is taken to last as long as the process, and no pass looks at it again."""
    gc.freeze()
