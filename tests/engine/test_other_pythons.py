"""The engine runs in a project's own interpreter, which may be another version with nothing installed."""

import subprocess

from tests.command import CHECKOUT

PROGRAM = """
import asyncio, dataclasses, importlib, operator, pkgutil, sys
from typing import Annotated, TypedDict

import engine

for module in pkgutil.walk_packages(engine.__path__, "engine."):
    try:
        if module.name not in ("engine.worker.boot", "engine.compat.private"):
            importlib.import_module(module.name)
    except Exception as error:
        missing = error.__cause__ or error
        assert isinstance(missing, ModuleNotFoundError), module.name
        assert missing.name.partition(".")[0] not in ("engine", *sys.stdlib_module_names), module.name

from engine.checkpoint.sqlite import SqliteSaver
from engine.graph import START, StateGraph
from engine.types import Command, Send, interrupt

@dataclasses.dataclass
class Answer:
    text: str

class State(TypedDict):
    log: Annotated[list, operator.add]

async def ask(state):
    await asyncio.sleep(0)
    return {"log": [Answer(interrupt("sure?"))]}

builder = StateGraph(State).add_node("echo", lambda item: {"log": [item]})
builder.add_conditional_edges(START, lambda state: [Send("echo", 1), Send("echo", 2)])
print(builder.compile().invoke({}))

builder.add_node(ask).add_edge("echo", "ask")
for input in ({}, Command(resume="yes"), None):
    with SqliteSaver.from_conn_string(sys.argv[1]) as saver:
        result = asyncio.run(builder.compile(saver).ainvoke(input, {"configurable": {"thread_id": 1}}))
print(result)
"""


def test_the_engine_imports_and_runs_with_the_standard_library_alone(other_python, tmp_path):
    command = [other_python, "-S", "-B", "-c", PROGRAM, tmp_path / "history.db"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=CHECKOUT)
    assert done.stdout.splitlines() == ["{'log': [1, 2]}", "{'log': [1, 2, Answer(text='yes')]}"], done.stderr
