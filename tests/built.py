"""Builds a file's graph on the engine, in this process, and describes it as the worker would."""

import sys
from pathlib import Path
from textwrap import dedent
from types import ModuleType

from engine.worker.loading.describe import shape_of

HEADER = """\
import operator
from functools import partial
from typing import Annotated, Literal, TypedDict

from engine.graph import END, START, MessagesState, StateGraph
from engine.prebuilt import ToolNode, tools_condition
from engine.types import Command, Send, interrupt


class State(TypedDict, total=False):
    x: int
    items: list[str]
    log: Annotated[list[str], operator.add]


def a(state): return {}
def b(state): return {}
def c(state): return {}


"""


def write(file, code):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(HEADER + dedent(code).lstrip("\n"), encoding="utf-8")
    return file


def run_file(file):
    """Returns the file's variables. The modules that it imports from beside it are forgotten again."""
    module = sys.modules["built_graph"] = ModuleType("built_graph")
    before = set(sys.modules)
    sys.path.insert(0, str(file.parent))
    try:
        exec(compile(file.read_bytes(), str(file), "exec"), vars(module))
    finally:
        sys.path.remove(str(file.parent))
        for name in sys.modules.keys() - before:
            if file.parent in Path(getattr(sys.modules[name], "__dict__", {}).get("__file__") or "").parents:
                del sys.modules[name]
    return vars(module)


def built_shape(file):
    return shape_of(run_file(file)["graph"])


def code_at(place):
    with open(place.file, encoding="utf-8") as file:
        return file.readlines()[place.line - 1].strip()
