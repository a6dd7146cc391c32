"""Why a task ran, and what a join is still waiting for."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

from engine.checkpoint.records import Route
from engine.worker.protocol.shape import GraphShape, NodePath, Place, title_of
from studio.runner.threads.moment import Moment
from studio.runner.threads.tasks import TaskRecord
from studio.runner.threads.thread import Step
from studio.source.syntax.document import is_library


@dataclass(frozen=True)
class Reason:
    text: str
    place: Place | None = None


def reasons_for(task: TaskRecord, shape: GraphShape) -> list[Reason]:
    """Several routes that arrive in one step make one task, so it may have several reasons."""
    holder = shape.node_at(task.path[:-1]) if len(task.path) > 1 else None
    graph = (holder.subgraph if holder else shape) or GraphShape()
    arrivals = (each for each in task.before.checkpoint.routes if each.target == task.route.target and not each.payload)
    return list(dict.fromkeys(_reason(route, graph) for route in ([task.route] if task.route.payload else arrivals)))


def awaited_in(moment: Moment) -> Iterator[tuple[NodePath, list[str]]]:
    """Each node that a join has begun to lead to, at any depth, with the sources that have yet to arrive."""
    steps = dict.fromkeys([moment.step, *(task.before for task in moment.pending)])
    outer = moment.step.outer
    while outer:
        steps[outer], outer = None, outer.outer
    return chain.from_iterable(map(_awaited_at, steps))


def _awaited_at(step: Step) -> Iterator[tuple[NodePath, list[str]]]:
    joins: dict[tuple[str, str], list[Route]] = {}
    for route in step.checkpoint.held:
        if route.kind == "join":
            joins.setdefault((route.target, route.label or ""), []).append(route)
    for (target, _), arrivals in joins.items():
        arrived = {route.source for route in arrivals}
        if missing := [source for source in _sources_of(arrivals[0]) if source not in arrived]:
            yield (*step.path, target), missing


def _sources_of(join: Route) -> list[str]:
    return (join.label or "").removeprefix("join:").removesuffix(f":{join.target}").split("+")


def _users_own(place: Place | None) -> Place | None:
    """A ready-made router, such as `tools_condition`, is better explained by the line that uses it."""
    return place if place and not is_library(place) else None


def _reason(route: Route, graph: GraphShape) -> Reason:
    edges = [edge for edge in graph.edges if (edge.source, edge.target) == (route.source, route.target)]
    place, source = edges[0].declared_at if edges else None, title_of(route.source)
    match route.kind:
        case "input":
            return Reason("The run was given this input")
        case "router":
            routers = [router for router in graph.routers if router.source == route.source]
            router = next((each for each in routers if each.declared_at == place), routers[0] if routers else None)
            name = router.name if router else f"The router of {source}"
            answer = "a Send to it" if route.payload else f"“{route.label}”"
            return Reason(f"{name} returned {answer}", _users_own(router.defined_at if router else None) or place)
        case "goto":
            node = graph.node_at((route.source,))
            text = f"{source} returned a {'Send' if route.payload else 'goto'} to it"
            return Reason(text, (node.defined_at if node else None) or place)
        case "join":
            return Reason(f"It joins {', '.join(_sources_of(route))}, which have all run", place)
        case _:
            return Reason(f"An edge leads to it from {source}", place)
