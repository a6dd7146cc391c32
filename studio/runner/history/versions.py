"""What each version of a project's code has done: its runs, errors and tokens."""

import json
from bisect import bisect
from dataclasses import dataclass, field

from engine.checkpoint.call_records import Call
from engine.checkpoint.history import History
from engine.checkpoint.records import created_at

# A served run's settings name its graph. A stateless one has no thread to ask.
_RUNS = """
    SELECT run.thread, run.id, code_version, status, graph, CASE WHEN graph IS NULL THEN settings END
    FROM studio_runs run LEFT JOIN studio_threads thread ON thread.id = run.thread
    WHERE status <> 'edited' ORDER BY run.id"""


@dataclass
class CodeVersion:
    version: str
    first_run: float
    last_run: float = 0
    graphs: set[str] = field(default_factory=set)
    """Graphs that are made of the same files have the same version."""
    runs: int = 0
    errors: int = 0
    input_tokens: int = 0
    output_tokens: int = 0


def code_versions(history: History) -> list[CodeVersion]:
    """Oldest first. A copied thread repeats the ids of its original's runs and calls, and each counts once."""
    versions: dict[str, CodeVersion] = {}
    runs: dict[str, list[tuple[str, CodeVersion]]] = {}
    counted = set()
    for thread, id, name, status, graph, settings in history.query(_RUNS):
        version = versions.setdefault(name, CodeVersion(name, created_at(id)))
        runs.setdefault(thread, []).append((id, version))
        if id not in counted:
            counted.add(id)
            version.graphs.add(graph or json.loads(settings)["config"]["metadata"]["graph_id"])
            version.last_run = created_at(id)
            version.runs += 1
            version.errors += status == "failed"
    for thread, id, summary in history.query("SELECT thread, id, summary FROM stepgraph_calls"):
        call, own = Call(id, *json.loads(summary)), runs.get(thread, [])
        place = bisect(own, id, key=lambda run: run[0])
        if place and not call.reused and id not in counted:
            counted.add(id)
            own[place - 1][1].input_tokens += call.input_tokens
            own[place - 1][1].output_tokens += call.output_tokens
    return list(versions.values())
