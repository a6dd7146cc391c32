import pytest

from studio.source.edits import RenameNode
from studio.source.planning import plan_edits

NODES = 'g = StateGraph(State)\ng.add_node("a", a)\ng.add_node("b", b)\ng.add_edge(START, "a")\n'


def test_a_rename_follows_the_node_and_nothing_else(script):
    template = """
        def jump(state) -> Command[Literal[NAME, "a"]]:
            print("b")
            to = NAME
            return Command(goto=to if state["b"] else "a", update={"b": "b"})

        def route(state):
            return NAME if state.get("b") == "b" else [Send(NAME, {"b": 1})]

        def labelled(state):
            return "b"

        g = StateGraph(State)
        g.add_node(jump)
        g.add_node("a", a, destinations={NAME: "b"})
        g.add_node(NAME, b)  # b
        g.add_edge(START, "a")
        g.add_edge(["a", NAME], "jump")
        g.add_conditional_edges("a", route, [NAME])
        g.add_conditional_edges(NAME, labelled, {"b": "a", "again": NAME})
        PAUSES = [NAME]
        graph = g.compile(interrupt_before=PAUSES, interrupt_after=[NAME], name="b")
    """
    script.write(template.replace("NAME", '"c"'))
    expected = script.text
    script.write(template.replace("NAME", '"b"'))
    change = plan_edits(script.shape(), [RenameNode("b", "c")])
    change.apply()
    assert script.text == expected
    assert change.needs_review


def test_an_implicit_name_is_written_out_and_needs_no_review(script):
    script.write("graph = StateGraph(State).add_node(a).add_edge(START, a.__name__).compile()")
    assert not plan_edits(script.shape(), [RenameNode("a", "c")]).needs_review
    assert script.edit(RenameNode("a", "c"))[1].endswith('.add_node("c", a).add_edge(START, "c").compile()')


def test_a_constant_takes_the_new_name_even_in_another_file(script):
    script.path.with_name("node_names.py").write_text("FIRST = 'a'\n")
    script.write(
        "from node_names import FIRST\ngraph = StateGraph(State).add_node(FIRST, a).add_edge(START, FIRST).compile()"
    )
    change = plan_edits(script.shape(), [RenameNode("a", "c")])
    assert [(file.path.name, file.after) for file in change.files] == [("node_names.py", b"FIRST = 'c'\n")]
    assert change.needs_review


def test_a_constant_with_another_meaning_keeps_its_value(script):
    script.write('A = "a"\nDEFAULTS = {A: 1}\ngraph = StateGraph(State).add_node(A, a).add_edge(START, A).compile()')
    assert script.edit(RenameNode("a", "c"))[1:] == [
        '+graph = StateGraph(State).add_node("c", a).add_edge(START, "c").compile()'
    ]


def test_a_router_in_another_file_is_followed(script):
    routers = script.path.with_name("far_routers.py")
    routers.write_text("def route(state):\n    return 'b'\n")
    script.write(f'from far_routers import route\n{NODES}g.add_conditional_edges("a", route)\ngraph = g.compile()')
    script.edit(RenameNode("b", "it's"))
    assert routers.read_text() == "def route(state):\n    return 'it\\'s'\n"


@pytest.mark.parametrize(
    "router",
    [
        'def route(state) -> Literal["b", "__end__"]:\n    return state["next"]',
        'def route(state):\n    return "b" if state else END\n'
        'other = StateGraph(State).add_conditional_edges("z", route)',
    ],
    ids=["computed", "shared"],
)
def test_a_router_that_must_keep_its_answers_gets_a_path_map(script, router):
    script.write(f'{router}\n{NODES}g.add_conditional_edges("a", route)\ngraph = g.compile()')
    assert script.edit(RenameNode("b", "c"))[-1] == '+g.add_conditional_edges("a", route, {"b": "c", END: END})'
    assert router in script.text


def test_a_subgraphs_goto_to_its_parent_is_followed(script):
    script.write(f"""
def up(state):
    return Command(goto="b", graph=Command.PARENT)
inner = StateGraph(State).add_node("b", up).add_edge(START, "b").compile()
{NODES}g.add_node("inner", inner)
graph = g.compile()
""")
    script.edit(RenameNode("b", "c"))
    assert 'goto="c"' in script.text
    assert 'add_node("b", up).add_edge(START, "b")' in script.text


@pytest.mark.parametrize(
    ("code", "culprit"),
    [
        ('for name in ["b"]:\n    g.add_edge("a", name)', 'g.add_edge("a", name)'),
        (
            'def c(state) -> Command[Literal["b"]]:\n    return Command(goto=state["to"])\ng.add_node(c)',
            "return Command",
        ),
    ],
)
def test_a_name_that_cannot_be_followed_stays(script, code, culprit):
    script.write(f"{NODES}{code}\ngraph = g.compile()")
    assert script.refusal(RenameNode("b", "z"))[0].startswith(culprit)


def test_a_pause_that_another_file_asks_for_follows_the_node(script):
    script.path = script.path.with_name("flow.py")
    script.write('graph = StateGraph(State).add_node(a).add_edge(START, "a").compile()')
    caller = script.path.with_name("main.py")
    caller.write_text('from flow import graph\ngraph.invoke({}, interrupt_before=["a"])\n')
    script.edit(RenameNode("a", "first"))
    assert 'interrupt_before=["first"]' in caller.read_text()
