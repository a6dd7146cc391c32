"""Starts a worker. It is run by path, so the interpreter needs nothing of ours installed."""

import runpy
import sys
from importlib import import_module
from os.path import dirname, join, realpath

if sys.hexversion < 0x030A0000:
    sys.exit("Stepgraph runs graphs on Python 3.10 or later, and this interpreter is " + sys.version.split()[0] + ".")

_HERE = dirname(realpath(__file__))
sys.path[:] = [entry for entry in sys.path if realpath(entry) != _HERE]
_ENGINE = runpy.run_path(join(dirname(_HERE), "compat", "private.py"))["PACKAGE"]

# multiprocessing runs this file again in each child, which needs the hook and nothing more.
if __name__ == "__main__":
    import_module(_ENGINE + ".worker.main").main()
