"""Shapes for the layout and canvas tests."""

import random

from engine.constants import END, START
from engine.worker.protocol.shape import EdgeShape, GraphShape, NodeShape, RouterShape


def graph(*edges, nodes=(), unknown=()):
    """An edge is `"a b"`, `"a ? b"` for a router's, or `"a ? b label"`. Nodes are those named, and `nodes`."""
    ends = {"START": START, "END": END}
    shapes = []
    for edge in edges:
        source, *rest = edge.split(maxsplit=3)
        kind = "router" if rest[0] == "?" else "fixed"
        target, label = [*rest[kind == "router" :], None][:2]
        shapes.append(EdgeShape(ends.get(source, source), ends.get(target, target), kind, label))
    named = {
        name: NodeShape(name) for edge in shapes for name in (edge.source, edge.target) if name not in (START, END)
    }
    named |= {node.id: node for node in nodes}
    routers = tuple(RouterShape(source, "route", targets_known=False) for source in unknown)
    return GraphShape(tuple(named.values()), tuple(shapes), routers)


RESEARCH = graph(
    "START search",
    "search summarise",
    "summarise END",
    nodes=[NodeShape("search", summary="fan-out"), NodeShape("summarise", summary="model call")],
)
SUPPORT = graph(
    "START triage",
    "triage ? research question",
    "triage ? agent refund",
    "agent ? tools call",
    "tools agent",
    "agent ? review needs approval",
    "review reply",
    "research reply",
    "reply END",
    nodes=[
        NodeShape("triage", summary="classify the request"),
        NodeShape("research", "subgraph", subgraph=RESEARCH),
        NodeShape("agent", summary="model call"),
        NodeShape("tools", "tools", "3 tools"),
        NodeShape("review", summary="human input"),
        NodeShape("reply", summary="send the answer"),
    ],
)


def tangle(size, seed, reach=6):
    """A connected graph with branches, loops and labels, whose edges span at most `reach` nodes."""
    chance = random.Random(seed)
    edges = ["START n0", f"n{size - 1} END"]
    for index in range(1, size):
        edges.append(f"n{max(0, index - chance.randint(1, reach // 2))} n{index}")
        if chance.random() < 0.4:
            other = min(max(index + chance.randint(-reach, reach), 0), size - 1)
            edges.append(f"n{index} ? n{other} {chance.choice(['yes', 'retry', 'needs more work'])}")
    return graph(*edges)


def fans(size, routers=3):
    """A chain in which a few routers reach every node."""
    chain = [f"n{index} n{index + 1}" for index in range(size - 1)]
    reaching = [f"n{router * size // routers} ? n{index}" for router in range(routers) for index in range(size)]
    return graph("START n0", *chain, f"n{size - 1} END", *reaching)
