"""Seeded random graphs. A design is plain data, so the same one can be built on either engine, or in a new process."""

import random
import zlib
from dataclasses import dataclass
from typing import Annotated, TypedDict

from tests.parity.sides import END, START

_LONGEST_LOG = 24
"""Loops are not taken once the log is this long, so every run ends."""


def merge_log(old, new):
    # A subgraph hands back its whole log. Only what it added is taken, or the log would double at each call.
    return old + [entry for entry in new if entry not in old]


class Walk(TypedDict, total=False):
    log: Annotated[list, merge_log]
    top: Annotated[int, lambda old, new: max(old, new)]


@dataclass
class NodeDesign:
    name: str
    edges: list[str]
    choices: list[list[str]]
    """The sets of nodes among which its router or its command chooses."""
    routing: str
    questions: int
    defer: bool
    inner: "Design | None"
    called: bool


@dataclass
class Design:
    nodes: list[NodeDesign]
    entries: list[str]
    joins: list[tuple[list[str], str]]
    memory: bool


def design(seed, *, questions=True, memory=False):
    return _design(random.Random(seed), "", questions, memory)


def _design(chance, prefix, questions, memory):
    names = [prefix + letter for letter in chance.sample("abcdefg", chance.randint(2, 4 if prefix else 7))]
    nodes = []
    for place, name in enumerate(names):
        later = names[place + 1 :]
        nests = len(prefix) < 2 and chance.random() < 0.15
        routing = chance.choice(["", "", "router", "send"] + ([] if nests else ["goto"]))
        nodes.append(
            NodeDesign(
                name,
                chance.sample(later, min(len(later), chance.choice([0, 1, 1, 1, 2]))),
                [chance.sample(names, chance.randint(0, 2)) for _ in range(3)] if routing else [],
                routing,
                chance.choice([0, 0, 0, 0, 1, 2]) if questions else 0,
                chance.random() < 0.15,
                _design(chance, name, questions, memory) if nests else None,
                chance.random() < 0.5,
            )
        )
    joins = [(chance.sample(names[:-1], 2), names[-1])] if len(names) > 2 and chance.random() < 0.5 else []
    return Design(nodes, names[: chance.randint(1, 2)], joins, memory and bool(prefix) and chance.random() < 0.5)


def _digest(state):
    return zlib.crc32(repr(sorted(state.items())).encode()) % 10_000


def _targets(lg, node, state, kinds):
    if len(state["log"]) > _LONGEST_LOG or state.get("top", 0) > 6:
        return []
    chosen = node.choices[_digest(state) % len(node.choices)]
    if node.routing != "send":
        return chosen
    # Sends are not merged as edges are, so they go only where they cannot multiply.
    sent = [name for name in chosen if kinds[name] != "send"]
    return [lg.Send(name, {"log": state["log"][-1:], "top": state["top"] + copy}) for name in sent for copy in (0, 1)]


def _action(lg, node, kinds, calls, watch):
    inner = node.inner and build(lg, node.inner, calls, watch).compile(checkpointer=node.inner.memory or None)
    if inner and not node.called:
        return inner

    def act(state):
        if watch:
            watch(state)
        entry = f"{node.name}{_digest(state)}"
        answers = [lg.interrupt(f"{entry}?{number}") for number in range(node.questions)]
        update = {"log": [entry, *answers, *(inner.invoke(state)["log"] if inner else ())], "top": state["top"] + 1}
        if calls is not None:
            calls.append(entry)
        return lg.Command(update=update, goto=_targets(lg, node, state, kinds)) if node.routing == "goto" else update

    return act


def build(lg, design, calls=None, watch=None):
    """Each node logs a digest of all that it saw, so a difference anywhere shows in the result."""
    builder, kinds = lg.StateGraph(Walk), {node.name: node.routing for node in design.nodes}
    for node in design.nodes:
        builder.add_node(node.name, _action(lg, node, kinds, calls, watch), defer=node.defer)
        for target in node.edges:
            builder.add_edge(node.name, target)
        if node.routing in ("router", "send"):
            builder.add_conditional_edges(node.name, lambda state, node=node: _targets(lg, node, state, kinds) or END)
    for name in design.entries:
        builder.add_edge(START, name)
    for sources, target in design.joins:
        builder.add_edge(sources, target)
    return builder


def answer_to(question):
    return f"{question}!"


def answers_to(lg, interrupts):
    return lg.Command(resume={each.id: answer_to(each.value) for each in interrupts})
