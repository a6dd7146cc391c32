"""Random edits on varied styles: the graph that is built is the one intended, and undo restores every byte."""

import random
import re
from contextlib import suppress
from dataclasses import replace
from textwrap import indent

import pytest

from engine.constants import END, START
from studio.errors import StepgraphError
from studio.source import edits as e
from studio.source.edits.clipboard import Clip
from studio.source.edits.foresee import foreseen
from studio.source.edits.templates import NODE_TEMPLATES
from studio.source.planning import plan_edits
from studio.source.writing.clipboard.copying import copy_nodes

NAMES = ["plan", "class", "it's", 'say "hi"', "审核", "é", "2nd", "a b", "State", "builder", "\\n", "x\ny", "len", "$x"]
NAMES += ["interrupt", "END", "ﬁ", "fi", "one", "two", "self", "state", "?"]
FAIR_REFUSALS = [
    "is used here too",
    "is still used here",
    r"stop\w* can still go to",
    r"stop\w* computes",
    "A Send needs",
    "already leads to",
]
LAYOUTS = ["statements", "reassigned", "chain", "inline", "backslash", "pairs"]
ON = '"on"'
ROUTER = """\
def stop(state){}:
    if state["x"] == 1:
        return {}
    elif state["x"] == 2:
        return {}
    return {}
"""


def varied_source(rng):
    constants = rng.random() < 0.3
    one, two, three, four = (
        ("ONE", "TWO", '"three"', '"four"') if constants else ('"one"', '"two"', '"three"', '"four"')
    )
    start, end = rng.choice([("START", "END"), ('"__start__"', '"__end__"')])

    def listed(*items):
        return rng.choice([", ".join(items), "".join(f"\n    {item},  # item" for item in items) + "\n"])

    router, path_map = rng.choice(
        [
            (f"def stop(state):\n    return {end}\n", f", {{{listed(f'0: {three}', f'{end}: {end}', f'1: {four}')}}}"),
            (ROUTER.format("", three, four, end), f", [{listed(three, four, end)}]"),
            (
                ROUTER.format("", three, '"on"', end),
                f", {{{listed(f'{three}: {three}', f'{ON}: {four}', f'{end}: {end}')}}}",
            ),
            (ROUTER.format(' -> Literal["three", "four", "__end__"]', three, four, end), ""),
        ]
    )
    calls = [
        f"add_node({one}, one)",
        rng.choice([f"add_node({two}, two)", f"add_node(node={two}, action=two)"]),
        f"add_node({listed(three, 'lambda state: {}')})",
        rng.choice(["add_node(four)", "add_node(four.__name__, four)"]),
        rng.choice([f"add_edge({start}, {one})", f"set_entry_point({one})"]),
        rng.choice([f"add_edge({one}, {two})", f"add_edge(start_key={one}, end_key={two})"]),
        f"add_conditional_edges({two}, stop{path_map})",
        f"add_edge([{listed(one, two, three)}], {four})",
        rng.choice([f"add_edge({four}, {end})", f"set_finish_point({four})"]),
    ]
    if rng.random() < 0.25:
        first = rng.choice(["one", f"({one}, one)"])
        calls = [f"add_sequence([{listed(first, f'({two}, two)')}])", *calls[2:5], *calls[6:]]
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
        "from typing import Literal, TypedDict\n"
        f"from langgraph.graph import {'END, START, ' if start == 'START' else ''}StateGraph\n\n"
        'ONE = "one"\nTWO = "two"\n\n'
        "class State(TypedDict):\n    x: int\n\n"
        + "".join(f"def {name}(state):\n    return {{}}\n\n" for name in ("one", "two", "four"))
        + f"{router}\n"
        + build
    )
    text = text.replace('"', rng.choice("\"'")).replace("    ", rng.choice(["    ", "  ", "\t"]))
    text = rng.choice([text, text.rstrip("\n")])
    encoding = rng.choice(["utf-8", "utf-8-sig", "latin-1"])
    text = "# coding: latin-1\n" + text if encoding == "latin-1" else text
    newline = rng.choice(["\n", "\r\n"])
    return text.replace("\n", newline).encode(encoding), newline.encode()


def random_edit(rng, shape):
    """Any edit at all, on parts that exist. Many make no sense in the graph."""
    nodes = [node.id for node in shape.nodes]
    name, node, other = rng.choice(NAMES), rng.choice(nodes), rng.choice(nodes)
    source, target = rng.choice([START, *nodes]), rng.choice([END, *nodes])
    some = tuple(rng.sample(nodes, min(len(nodes), rng.choice([1, 2, 3]))))
    edge = rng.choice(shape.edges)
    branch = rng.choice([each for each in shape.edges if each.kind == "router"] or [edge])
    return rng.choice(
        [
            e.AddNode(name, rng.choice(NODE_TEMPLATES).key),
            e.DuplicateNode(node),
            e.RenameNode(node, name),
            e.RenameNode(branch.target, name),
            e.RemoveNode(node, with_function=rng.random() < 0.5),
            e.AddEdge(source, target),
            e.RemoveEdge(edge.source, edge.target),
            e.ReconnectEdge(edge.source, edge.target, source, edge.target),
            e.ReconnectEdge(edge.source, edge.target, edge.source, target),
            e.InsertNode(node, edge.source, edge.target),
            e.MakeJoin(some, other),
            e.SplitJoin(edge.target),
            e.AddRouter(source, (*some, END)),
            e.RemoveRouter(branch.source),
            e.AddBranch(branch.source, target, rng.choice([None, name])),
            e.RelabelBranch(branch.source, branch.target, branch.label, name),
            e.RetargetBranch(branch.source, branch.target, branch.label, target),
            e.RemoveBranch(branch.source, branch.target, branch.label),
            e.SetEntryPoint(node),
            e.SetConditionalEntry(some),
            e.SetRetry(node, rng.choice([None, 2, 5])),
            e.SetCache(node, rng.random() < 0.7, rng.choice([None, 60])),
            e.SetDefer(node, rng.random() < 0.7),
            some,
        ]
    )


def sensible_edits(rng, shape, count):
    """Edits that leave a graph which compiles. A tuple of names stands for copying and pasting them."""
    edits = []
    while len(edits) < count:
        with suppress(StepgraphError):
            edit = random_edit(rng, foreseen(shape, edits))
            edit = e.Paste(Clip.from_text(copy_nodes(shape, edit).to_text())) if isinstance(edit, tuple) else edit
            after = foreseen(shape, [*edits, edit])
            if after.nodes and any(edge.source == START for edge in after.edges):
                edits.append(edit)
    return edits


def outline(shape):
    return {node.id for node in shape.nodes}, {(edge.source, edge.target) for edge in shape.edges}


def kinds(shape):
    return {(edge.source, edge.target, edge.kind) for edge in shape.edges}


def check_options(builder, edit):
    match edit:
        case e.SetRetry(name, attempts):
            assert getattr(builder.nodes[name].retry_policy, "max_attempts", None) == attempts
        case e.SetCache(name, cached, seconds):
            assert getattr(builder.nodes[name].cache_policy, "ttl", "off") == (seconds if cached else "off")
        case e.SetDefer(name, deferred):
            assert builder.nodes[name].defer == deferred


def check_answers_lead_somewhere(builder):
    for branch in (each for named in builder.branches.values() for each in named.values()):
        for state in ({"x": 0}, {"x": 1}, {"x": 2}):
            answer = branch.path.invoke(state)
            if isinstance(answer, list):
                assert {send.node for send in answer} <= builder.nodes.keys()
            else:
                assert answer in branch.ends


@pytest.mark.parametrize("seed", range(60))
def test_random_edits_build_the_intended_graph_and_undo_exactly(script, seed):
    rng = random.Random(seed)
    original, newline = varied_source(rng)
    script.path.write_bytes(original)
    shape, changes = script.shape(), []
    while len(changes) < 6:
        edits = sensible_edits(rng, shape, rng.choice([1, 1, 2, 4]))
        try:
            changes.append(plan_edits(shape, edits))
        except StepgraphError as refusal:
            assert any(re.search(reason, str(refusal)) for reason in FAIR_REFUSALS), (edits, script.text)
            continue
        changes[-1].apply()
        intended, shape = foreseen(shape, edits), script.shape()
        assert outline(shape) == outline(intended), (edits, changes[-1].diff())
        # Where a router cannot be changed and has one way left, a fixed edge takes its place.
        assert {kind for *_, kind in kinds(intended) - kinds(shape)} <= {"router"}, (edits, changes[-1].diff())
        check_options(script.graph().builder, edits[-1])
        check_answers_lead_somewhere(script.graph().builder)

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
    plan_edits(shape, [e.RemoveNode("second"), e.AddEdge("a", END)]).apply()
    assert outline(script.shape()) == ({"a"}, {(START, "a"), ("a", END)})
