"""Run by path, in any interpreter: loads the engine under a name that no user's module has, and installs the hook."""

import sys
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from os.path import dirname, join

PACKAGE = "_stepgraph_engine"

if PACKAGE not in sys.modules:
    spec = spec_from_file_location(PACKAGE, join(dirname(dirname(__file__)), "__init__.py"))
    assert spec and spec.loader
    sys.modules[PACKAGE] = module_from_spec(spec)
    spec.loader.exec_module(sys.modules[PACKAGE])
    import_module(f"{PACKAGE}.compat.hook").install()
