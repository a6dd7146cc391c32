"""Random edits on varied styles: the graph that is built is the one intended, and undo restores every byte."""

import random
from dataclasses import replace
from textwrap import indent

import pytest

from engine.worker.shape import END, START
from studio.source.edits import AddEdge, AddNode, RemoveEdge, RemoveNode
from studio.source.rewrite import plan_edits

NAMES = ["plan", "class", "it's", 'say "hi"', "审核", "é", "2nd", "a b", "State", "builder", "\\n", "x\ny", "len", "$x"]
NAMES += ["interrupt", "END", "ﬁ", "fi", "one", "two", "self", "state", "?"]
LAYOUTS = ["statements", "reassigned", "chain", "inline", "backslash", "pairs"]


def varied_source(rng):
    constants = rng.random() < 0.3
    one, two, three, four = (
        ("ONE", "TWO", '"three"', '"four"') if constants else ('"one"', '"two"', '"three"', '"four"')
    )
    start, end = rng.choice([("START", "END"), ('"__start__"', '"__end__"')])

    def listed(*items):
        return rng.choice([", ".join(items), "".join(f"\n    {item},  # item" for item in items) + "\n"])

    calls = [
        f"add_node({one}, one)",
        rng.choice([f"add_node({two}, two)", f"add_node(node={two}, action=two)"]),
        f"add_node({listed(three, 'lambda state: {}')})",
        rng.choice(["add_node(four)", "add_node(four.__name__, four)"]),
        rng.choice([f"add_edge({start}, {one})", f"set_entry_point({one})"]),
        rng.choice([f"add_edge({one}, {two})", f"add_edge(start_key={one}, end_key={two})"]),
        f"add_conditional_edges({two}, stop, {{{listed(f'0: {three}', f'{end}: {end}', f'1: {four}')}}})",
        f"add_edge([{listed(one, two, three)}], {four})",
        rng.choice([f"add_edge({four}, {end})", f"set_finish_point({four})"]),
    ]
    finish = f"compile({listed(f'interrupt_before=[{listed(two, three)}]', f'interrupt_after=[{four}]')})"
    match rng.choice(LAYOUTS):
        case "statements":
            body = [f"builder.{call}{rng.choice(['', '  # é', chr(10)])}" for call in calls]
        case "reassigned":
            body = [f"builder = builder.{call}" for call in calls]
        case "pairs":
            body = ["builder." + ".".join(calls[index : index + 2]) for index in range(0, len(calls), 2)]
        case "chain":
            body = [
                "(",
                "    builder",
                *(indent(f".{call}{rng.choice(['', '  # a.b'])}", "    ") for call in calls),
                ")",
            ]
        case "inline":
            body, finish = [], ".".join([*calls, finish])
        case "backslash":
            body = [" \\\n    .".join(["builder = builder", *calls])]
    build = "\n".join(["builder = StateGraph(State)", "# keep me", *body, f"graph = builder.{finish}"]) + "\n"
    build = rng.choice(
        [
            build,
            f"def make():\n{indent(build, '    ')}    return graph\n\ngraph = make()\n",
            f"class App:\n    def __init__(self):\n{indent(build, ' ' * 8)}        self.graph = graph\n".replace(
                "builder", "self.builder"
            )
            + "\ngraph = App().graph\n",
        ]
    )
    text = (
        "from typing import TypedDict\n"
        f"from langgraph.graph import {'END, START, ' if start == 'START' else ''}StateGraph\n\n"
        'ONE = "one"\nTWO = "two"\n\n'
        "class State(TypedDict):\n    x: int\n\n"
        + "".join(f"def {name}(state):\n    return {{}}\n\n" for name in ("one", "two", "four"))
        + f"def stop(state):\n    return {end}\n\n"
        + build
    )
    text = text.replace('"', rng.choice("\"'")).replace("    ", rng.choice(["    ", "  ", "\t"]))
    text = rng.choice([text, text.rstrip("\n")])
    encoding = rng.choice(["utf-8", "utf-8-sig", "latin-1"])
    text = "# coding: latin-1\n" + text if encoding == "latin-1" else text
    newline = rng.choice(["\n", "\r\n"])
    return text.replace("\n", newline).encode(encoding), newline.encode()


def random_edit(rng, nodes, edges):
    """Returns an edit that must be allowed, and the graph that it should give."""
    while True:
        name = rng.choice(NAMES)
        pair = rng.choice([START, *sorted(nodes)]), rng.choice([END, *sorted(nodes)])
        node, edge = rng.choice(sorted(nodes) or [None]), rng.choice(sorted(edges))
        options = [
            (name not in nodes, AddNode(name, rng.choice(["function", "human_input"])), nodes | {name}, edges),
            (pair not in edges, AddEdge(*pair), nodes, edges | {pair}),
            (node is not None, RemoveNode(node), nodes - {node}, {each for each in edges if node not in each}),
            (edge != ("two", END), RemoveEdge(*edge), nodes, edges - {edge}),
        ]
        is_allowed, edit, new_nodes, new_edges = rng.choice(options)
        if is_allowed and any(source == START for source, _ in new_edges):
            return edit, new_nodes, new_edges


def outline(shape):
    return {node.id for node in shape.nodes}, {(edge.source, edge.target) for edge in shape.edges}


@pytest.mark.parametrize("seed", range(60))
def test_random_edits_build_the_intended_graph_and_undo_exactly(script, seed):
    rng = random.Random(seed)
    original, newline = varied_source(rng)
    script.path.write_bytes(original)
    shape, changes = script.shape(), []
    for _ in range(6):
        nodes, edges = outline(shape)
        edits = []
        for _ in range(rng.choice([1, 1, 2, 5])):
            edit, nodes, edges = random_edit(rng, nodes, edges)
            edits.append(edit)
        changes.append(plan_edits(shape, edits))
        changes[-1].apply()
        shape = script.shape()
        assert outline(shape) == (nodes, edges), (edits, changes[-1].diff())

    edited = script.path.read_bytes()
    assert b"# keep me" in edited
    assert edited[:3] == original[:3]
    assert not set(b"\r\n") & set(edited.replace(newline, b""))
    assert edited.endswith(newline) == original.endswith(newline)
    for change in reversed(changes):
        change.inverse().apply()
    assert script.path.read_bytes() == original


def test_a_chain_is_edited_when_its_calls_all_report_its_first_line(script):
    """As Python 3.10 may do."""
    script.write("""
        graph = (
            StateGraph(State)
            .add_node(a)
            .add_node("second", b)
            .add_edge(START, "a")
            .add_edge("a", "second")
            .compile()
        )
    """)
    shape = script.shape()
    nodes = tuple(replace(node, declared_at=shape.declared_at) for node in shape.nodes)
    edges = tuple(replace(edge, declared_at=shape.declared_at) for edge in shape.edges)
    shape = replace(shape, nodes=nodes, edges=edges, compiled_at=shape.declared_at)
    plan_edits(shape, [RemoveNode("second"), AddEdge("a", END)]).apply()
    assert outline(script.shape()) == ({"a"}, {(START, "a"), ("a", END)})
