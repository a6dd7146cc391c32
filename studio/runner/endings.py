"""How a run's end is recorded, and what is said when its worker died before it could say anything."""

from collections.abc import Iterable

from engine.checkpoint.records import due
from engine.worker.protocol.faults import Failure
from engine.worker.protocol.loading import LoadFailed
from engine.worker.protocol.running import RunEnded
from engine.worker.protocol.shape import GraphShape, NodePath
from studio.runner.history.catalogue import Catalogue
from studio.runner.workers.worker import Exited


def record_end(catalogue: Catalogue, thread: str, run: str, ended: RunEnded, *, had_begun: bool) -> None:
    latest = catalogue.history.find(thread, "")
    was_refused = ended.failure and not ended.failure.node and not had_begun
    if latest is None or (was_refused and latest.checkpoint.id < run):
        catalogue.drop_run(thread, run)
    else:
        catalogue.end_run(thread, run, ended.status, ended.failure)


def death_in_load(exited: Exited) -> LoadFailed:
    message = f"Python {exited.how} while it was loading the graph. {exited.last_words.strip()[-500:]}"
    return LoadFailed(Failure(message.strip()))


def death_in_run(
    exited: Exited, catalogue: Catalogue, thread: str, running: Iterable[NodePath], graph: GraphShape
) -> RunEnded:
    # The worker may have died before it could say what was running. History knows what was due.
    latest = catalogue.history.find(thread, "")
    suspects = [(route.target,) for route in due(latest.checkpoint.routes)] if latest else []
    node = max([path for path in running if path[:1] in suspects] or suspects, key=len, default=())
    shape = graph.node_at(node) if node else None
    place = (shape.defined_at or shape.declared_at) if shape else None
    return RunEnded("failed", Failure(f"Python {exited.how}. The steps before this one are saved.", place, "", node))
