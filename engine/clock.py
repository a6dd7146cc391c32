"""The time of day, fine enough to tell which of two processes did a thing first, which history's ids rely on."""

import sys

__all__ = ["time", "time_ns"]

# Until 3.13, Python's own clock on Windows moves in steps of 16 ms.
if sys.platform == "win32" and sys.version_info < (3, 13):
    import ctypes

    _read_clock = ctypes.WinDLL("kernel32").GetSystemTimePreciseAsFileTime
    _TICKS_FROM_1601_TO_1970 = 116_444_736_000_000_000

    def time_ns() -> int:
        _read_clock(ctypes.byref(ticks := ctypes.c_uint64()))
        return (ticks.value - _TICKS_FROM_1601_TO_1970) * 100

    def time() -> float:
        return time_ns() / 1e9

else:
    from time import time, time_ns
