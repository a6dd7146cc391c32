"""Small projects for tests to open."""

import json
import shutil
from textwrap import dedent

from studio.bundled import EXAMPLES

HEADER = """\
import asyncio, operator, os, subprocess, sys, threading
from typing import Annotated, Any, TypedDict
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, Send, interrupt


class State(TypedDict, total=False):
    log: Annotated[list, operator.add]
    value: Any


def logs(name):
    return lambda state: {"log": [name]}


def chain(**nodes):
    builder, previous = StateGraph(State), START
    for name, node in nodes.items():
        builder.add_node(name, node or logs(name)).add_edge(previous, name)
        previous = name
    return builder


"""


def write_graph(folder, code, name="graph.py"):
    """A lone file, with `State`, `logs` and `chain` defined above the code."""
    file = folder / name
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(HEADER + dedent(code), encoding="utf-8")
    return file


def write_manifest(folder, **fields):
    (folder / "langgraph.json").write_text(json.dumps(fields, indent=2), encoding="utf-8")
    return folder


def copy_example(name, folder):
    """Without a developer's `.env`, which would name a real model."""
    return shutil.copytree(EXAMPLES / name, folder / name, ignore=shutil.ignore_patterns(".env"))


def line_of(file, text):
    lines = file.read_text(encoding="utf-8").splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)
