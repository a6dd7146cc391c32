import pytest

from studio.analysis import check_graph
from studio.bundled import EXAMPLES
from studio.source.planning import plan_edits
from studio.source.sketch import sketch_graph
from tests.built import built_shape, code_at, write

PRELUDE = """
def w(state): return {"items": ["w"]}
def logs(state): return {"log": ["l"]}
def either(state): return "a" if state else "b"
def lost(state): return state["x"]
"""


@pytest.fixture
def file(tmp_path):
    return tmp_path / "graph.py"


def graph(file, nodes, edges, code="", options=""):
    """`nodes` is like "a b=w", where w is the function; `edges` like "START>a a+b>c". `code` may use `g`."""

    def end(name):
        return name if name in ("START", "END") else repr(name.split("+") if "+" in name else name)

    lines = ["g = StateGraph(State)"]
    lines += [f"g.add_node({each.partition('=')[0]!r}, {each.split('=', 1)[-1]})" for each in nodes.split()]
    lines += [f"g.add_edge({', '.join(map(end, each.split('>')))})" for each in edges.split()]
    before, _, after = code.rpartition("\n---\n")
    return write(file, "\n".join([PRELUDE, before, *lines, after, f"graph = g.compile({options})\n"]))


def check(file):
    return check_graph(sketch_graph(file, "graph", file.parent))


def route(source, function, path_map=""):
    return f"g.add_conditional_edges({source}, {function}, {path_map})\n"


def define(*functions):
    return "\n".join(f"def {each}" for each in functions) + "\n---\n"


SENDS = 'lambda state: [Send("a", {}) for _ in state["items"]]'
INNER = 'def n(state): return {"x": len(state["items"])}\ninner = StateGraph(State).add_node(n).add_edge(START, "n")'

FAULTY = {
    "no entry": ("no entry", "such as 'a'", "b a", "a>b"),
    "an island": ("unreachable", "'b' never runs", "a b", "START>a"),
    "a join that never fills": ("unreachable", "'b' never runs", "a b", "START>a a+b>b"),
    "a misspelt edge": (
        "unknown target",
        "Did you mean 'agent'?",
        "a agent=a,defer=True",
        "START>a a>agnet START>agent",
    ),
    "a misspelt twin": ("unknown target", "Did you mean 'agent'?", "agent=a", "START>agent START>agnet"),
    "END in quotes": ("unknown target", "Did you mean END?", "a", "START>a", 'g.add_edge("a", "END")'),
    "an edge to a missing node": ("unknown target", "Add the node", "a", "START>a a>later"),
    "a misspelt answer": ("unknown target", "Did you mean 'a'?", "a", "START>a", route('"a"', 'lambda s: "A"')),
    "an unmapped answer": (
        "unknown target",
        "returns 'b', which is not in",
        "a",
        "",
        route("START", "either", '["a"]'),
    ),
    "tools with no END": (
        "unknown target",
        "returns END",
        "a tools=b",
        "START>a",
        route('"a"', "tools_condition", '["tools"]'),
    ),
    "a misspelt goto": ("unknown target", "goto to 'z'", "j", "START>j", define('j(s): return Command(goto="z")')),
    "a circle": ("endless loop", "'a' and 'b'", "a b", "START>a a>b b>a"),
    "a circle with a leak": ("endless loop", "'a' and 'b'", "a b", "START>a a>b b>a b>END"),
    "a circle through a join": ("endless loop", "'a', 'b' and 'c'", "a b c", "START>a a>b a>c b+c>a"),
    "a router that never leaves": ("endless loop", "'a' and 'b'", "a b", "START>a b>a", route('"a"', "either")),
    "a goto to itself": ("endless loop", "'j'", "j", "START>j", define('j(s): return Command(goto="j")')),
    "a goto and an edge": (
        "goto beside edge",
        "'b' runs as well",
        "j b c",
        "START>j j>b",
        define('j(s): return Command(goto="b" if s else "c")'),
    ),
    "uneven branches": ("runs twice", "'c' runs twice", "a b c d=a e=a", "START>a START>d a>b b>c d>c c>e"),
    "a shortcut": ("runs twice", "'c' runs twice", "a b c", "START>a START>c a>b b>c"),
    "a router in one branch": (
        "runs twice",
        "'c' runs twice",
        "r=a a b c d=a",
        "START>r START>d d>c a>r b>c",
        route('"r"', "either"),
    ),
    "uneven branches in a loop": (
        "runs twice",
        "'c' runs twice",
        "a b c",
        "START>a a>b a>c b>c",
        route('"c"', "lost", '["a", END]'),
    ),
    "a writer behind a router": (
        "parallel writers",
        "'a' and 'd'",
        "r=a a=w b c d=w",
        "START>r START>c c>d",
        route('"r"', "either"),
    ),
    "two writers": ("parallel writers", "'a' and 'b' run", "a=w b=w", "START>a START>b"),
    "two writers later": ("parallel writers", "'items'", "a b c=w d=w", "START>a START>b a>c b>d"),
    "two answers": ("parallel writers", "'items'", "a=w b=w", "", route("START", 'lambda s: ["a", "b"]')),
    "an answer and an edge": ("parallel writers", "'items'", "a=w b c=w", "START>c", route("START", "either")),
    "two deferred writers": ("parallel writers", "'items'", "a=w,defer=True b c=w,defer=True", "START>a START>b b>c"),
    "sends": ("parallel writers", "each Send", "a=w", "", route("START", SENDS)),
    "whole states": ("parallel writers", "'x'", "a=n b=n", "START>a START>b", define('n(s): s["x"] += 1; return s')),
    "a command's update": (
        "parallel writers",
        "'items'",
        "a=w n",
        "START>a START>n",
        define("n(s): return Command(update=w(s))"),
    ),
    "a subgraph's input": (
        "parallel writers",
        "'items'",
        "a=w n=inner.compile()",
        "START>a START>n",
        f"{INNER}\n---\n",
    ),
}

SOUND = {
    "exclusive branches": ("a=w b=w c d=c", "a>c b>d d>c", route("START", "either")),
    "a reducer": ("a=logs b=logs", "START>a START>b"),
    "writers in turn": ("a=w b c=w", "START>a START>b b>c"),
    "writers that take turns": ("a=n b=n", "START>a START>b", define("n(s): return w(s) if s else {}")),
    "a reducer in a node's own schema": (
        "a=w n",
        "START>a START>n",
        "class Own(TypedDict):\n    items: Annotated[list, operator.add]\n" + define("n(s: Own): return w(s)"),
    ),
    "sends with a reducer": ("a=logs", "", route("START", SENDS)),
    "one send to each": ("a=w b", "", route("START", 'lambda s: [Send(n, {}) for n in ("a", "b")]')),
    "even branches": ("a b c", "START>a START>b a>c b>c"),
    "a retry after a join": ("a b c", "START>a START>b a>c b>c", route('"c"', "lost", '["a", "b", END]')),
    "a router in each branch": ("r=a q=a a=w b=w", "START>r START>q", route('"r"', "either") + route('"q"', "either")),
    "a join": ("a b c d=a", "START>a START>d a>b b+d>c"),
    "a deferred meeting": ("a b=w c=w,defer=True", "START>a START>c a>b b>c"),
    "an unknown router": ("a b", "START>a b>a", route('"a"', "lost")),
    "an unknown goto": ("j b", "START>j b>j", define('j(s): return Command(goto=s["x"])')),
    "a node from a library": ("j=dict b", "START>j"),
    "a loop with an exit": ("a b", "START>a b>a", route('"a"', "either", '{"a": "b", "b": END}')),
    "a goto at times": ("j", "START>j", define('j(s):\n    if s: return Command(goto="j")')),
    "sends that run dry": ("a", "START>a", route('"a"', SENDS)),
    "a conversation": ("a h", "START>a a>h h>a", define('ask(): return interrupt("?")', "h(s): ask()")),
    "a paused loop": ("a b", "START>a a>b b>a", "", 'interrupt_before=["b"]'),
    "a way to the parent": ("j", "START>j j>j", define('j(s): return Command(goto="up", graph=Command.PARENT)')),
    "a goto in an error handler": ("a=a,error_handler=j b c", "START>a a>b", define('j(s): return Command(goto="c")')),
    "a goto beside END": ("j b", "START>j j>END", define('j(s): return Command(goto="b")')),
    "a shared router": ("a b", "START>a", route('"a"', "either", '["b", END]') + route('"b"', "either", '["a", END]')),
    "a screened answer": (
        "a",
        "",
        define('r(s):\n    to = "a" if s else "no"\n    return END if to == "no" else to') + route("START", "r"),
    ),
}


@pytest.mark.parametrize("case", FAULTY)
def test_a_fault_is_found_once(file, case):
    kind, words, *parts = FAULTY[case]
    [finding] = check(graph(file, *parts))
    assert finding.kind == kind
    assert words in finding.message
    assert finding.place.file == str(file)


@pytest.mark.parametrize("case", SOUND)
def test_a_sound_graph_has_no_findings(file, case):
    assert check(graph(file, *SOUND[case])) == []
    assert check_graph(built_shape(file)) == []


@pytest.mark.parametrize(
    "case",
    [
        *("no entry", "an island", "a misspelt edge", "a misspelt twin", "END in quotes", "an edge to a missing node"),
        *("a goto and an edge", "uneven branches", "two writers", "sends"),
    ],
)
def test_a_fix_mends_its_fault(file, case):
    shape = sketch_graph(graph(file, *FAULTY[case][2:]), "graph", file.parent)
    [finding] = check_graph(shape)
    plan_edits(shape, finding.fix.edits).apply()
    assert check_graph(built_shape(file)) == []


def test_a_fault_in_a_subgraph_has_its_path_and_line(file):
    [finding] = check(graph(file, "part=inner.compile()", "START>part", f"{INNER}\ninner.add_node(b)\n---\n"))
    assert (finding.node, code_at(finding.place)) == (("part", "b"), "inner.add_node(b)")


def test_nothing_is_blamed_on_what_a_sketch_could_not_read(file):
    assert check(graph(file, "a", "a>b", 'for name in "b": g.add_node(name, b).add_edge(START, "a")')) == []


@pytest.mark.parametrize("example", sorted(EXAMPLES.glob("*/graph.py")), ids=lambda file: file.parent.name)
def test_the_examples_have_no_findings_but_the_planted_one(example):
    planted = ["runs twice"] if example.parent.name == "three_bugs" else []
    assert [finding.kind for finding in check(example)] == planted
