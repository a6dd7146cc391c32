"""On PYTHONPATH under `stepgraph python`, so the hook is in place before any script, module or child process starts."""

import runpy
import sys
from importlib.machinery import PathFinder
from os.path import dirname, join

_HERE = dirname(__file__)

# A child process may be an older Python, which the engine cannot run on.
if sys.hexversion >= 0x030A0000:
    runpy.run_path(join(dirname(_HERE), "private.py"))

sys.path[:] = [entry for entry in sys.path if entry != _HERE]
_hidden = PathFinder.find_spec("sitecustomize")
if _hidden and _hidden.origin:
    runpy.run_path(_hidden.origin)
