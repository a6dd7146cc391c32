"""A graph for batches, in which each row's input says how it should go."""

import json

from studio.project.project import find_project
from tests.projects import write_graph, write_manifest

_GRAPH = """
import uuid
from dataclasses import dataclass
from datetime import datetime
from langgraph.store.memory import InMemoryStore


class Job(TypedDict, total=False):
    do: str
    n: int
    answer: Any
    seen: list
    ticket: str


@dataclass
class Context:
    factor: int = 2
    api_key: str = ""


def begin(state, runtime):
    with open("begun.log", "a") as log:
        log.write(f"{state['n']}\\n")
    seen = sorted(item.key for item in runtime.store.search(("notes",), limit=100))
    runtime.store.put(("notes",), f"row {state['n']}", {"n": state["n"]})
    return {"seen": seen, "ticket": f"T-{uuid.uuid4().hex[:8]}, opened {datetime.now().isoformat()}"}


def work(state, runtime):
    match state.get("do"):
        case "raise":
            raise ValueError(f"no good {runtime.context.api_key}".strip())
        case "crash":
            os._exit(7)
        case "hang" if not os.path.exists("go"):
            threading.Event().wait()
        case "ask":
            return {"answer": [interrupt("Sure?"), runtime.store.get(("notes",), f"row {state['n']}").value]}
    return {"answer": state["n"] * runtime.context.factor}


async def finish(state):
    if state.get("do") == "block":
        threading.Event().wait()


store = InMemoryStore()
store.put(("notes",), "seeded", {"n": 0})
builder = StateGraph(Job, context_schema=Context).add_sequence([begin, work, finish]).add_edge(START, "begin")
graph = builder.compile(store=store)
"""


def batch_project(folder):
    write_graph(folder, _GRAPH)
    return find_project(write_manifest(folder, graphs={"jobs": "graph.py:graph"}, env=".env"))


def write_jobs(folder, *jobs):
    file = folder / "jobs.jsonl"
    file.write_text("".join(json.dumps({"do": do, "n": n}) + "\n" for n, do in enumerate(jobs)))
    return file
