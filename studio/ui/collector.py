"""Keeps Python's collector, which stops every thread while it looks for garbage, from stalling the window."""

import gc

# Reading a thread makes objects by the hundred thousand, and no garbage. At Python's usual threshold, half of the time
# goes on looking for some.
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def calm_the_collector() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
