"""Run with `-m`, on whichever engine answers to `langgraph`: writes what each named scenario saw to a file."""

import json
import sys
import traceback
from importlib import import_module
from pathlib import Path

from tests.parity.sides import observed


def observe(name, is_async):
    module, scenario = name.split(".")
    try:
        return observed(getattr(import_module(f"tests.libraries.{module}"), scenario), "langgraph", is_async)
    except Exception:
        return {"failure": traceback.format_exc()}


if __name__ == "__main__":
    report, *names = sys.argv[1:]
    seen = {name: {"sync": observe(name, False), "async": observe(name, True)} for name in names}
    files = (Path(vars(module).get("__file__") or "") for module in list(sys.modules.values()) if module)
    seen["loaded of langgraph"] = [str(file) for file in files if "langgraph" in file.parts]
    Path(report).write_text(json.dumps(seen, default=repr), encoding="utf-8")
