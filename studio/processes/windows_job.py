"""A job object: Windows' group of processes, which it kills when the last handle closes, as at its owner's death."""

import ctypes
import subprocess
import sys
import weakref
from ctypes import c_int, c_int64, c_size_t, c_uint32, c_uint64, c_void_p

import psutil

assert sys.platform == "win32"

CREATE_SUSPENDED = 0x4

_EXTENDED_LIMIT_INFORMATION, _KILL_ON_JOB_CLOSE = 9, 0x2000
_PROCESS_TERMINATE, _PROCESS_SET_QUOTA = 0x1, 0x100


class _BasicLimits(ctypes.Structure):
    """JOBOBJECT_BASIC_LIMIT_INFORMATION."""

    _fields_ = (
        ("time_limits", c_int64 * 2),
        ("flags", c_uint32),
        ("working_set_sizes", c_size_t * 2),
        ("active_process_limit", c_uint32),
        ("affinity", c_size_t),
        ("classes", c_uint32 * 2),
    )


class _Limits(ctypes.Structure):
    """JOBOBJECT_EXTENDED_LIMIT_INFORMATION."""

    _fields_ = (("basic", _BasicLimits), ("io_counters", c_uint64 * 6), ("memory_sizes", c_size_t * 4))


_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
# Handles are as wide as pointers, and ctypes would take them for ints.
_kernel.CreateJobObjectW.restype = _kernel.OpenProcess.restype = c_void_p
_kernel.SetInformationJobObject.argtypes = c_void_p, c_int, c_void_p, c_uint32
_kernel.AssignProcessToJobObject.argtypes = c_void_p, c_void_p
_kernel.TerminateJobObject.argtypes = c_void_p, c_uint32
_kernel.CloseHandle.argtypes = (c_void_p,)


class Job:
    """No process may break away. An environment's python.exe would let every child of a node do so unasked."""

    def __init__(self) -> None:
        self._handle = _checked(_kernel.CreateJobObjectW(None, None))
        weakref.finalize(self, _kernel.CloseHandle, self._handle)
        limits = _Limits(_BasicLimits(flags=_KILL_ON_JOB_CLOSE))
        address, size = ctypes.byref(limits), ctypes.sizeof(limits)
        _checked(_kernel.SetInformationJobObject(self._handle, _EXTENDED_LIMIT_INFORMATION, address, size))

    def take_and_resume(self, suspended: subprocess.Popen[bytes]) -> None:
        process = _kernel.OpenProcess(_PROCESS_TERMINATE | _PROCESS_SET_QUOTA, False, suspended.pid)
        try:
            _checked(process and _kernel.AssignProcessToJobObject(self._handle, process))
            psutil.Process(suspended.pid).resume()
        except BaseException:
            suspended.kill()
            raise
        finally:
            _kernel.CloseHandle(process)

    def kill(self) -> None:
        _kernel.TerminateJobObject(self._handle, 1)


def _checked(result: int | None) -> int:
    if not result:
        raise ctypes.WinError(ctypes.get_last_error())
    return result
