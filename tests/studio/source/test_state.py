import pytest

from studio.source.edits import AddKey, RemoveKey, RenameKey, RetypeKey, SetReducer
from studio.source.planning import plan_edits
from studio.source.reading.builder import Builder
from studio.source.reading.state import Schema, read_state

BUILD = '\ngraph = StateGraph(State).add_node("n", lambda state: {}).add_edge(START, "n").compile()\n'
HEADER = "from langgraph.graph import START, StateGraph\n"
CLASSES = {
    "typeddict": "from typing import TypedDict\nclass State(TypedDict):\n    x: int",
    "dataclass": "from dataclasses import dataclass\n@dataclass\nclass State:\n    x: int = 0",
    "pydantic": "from pydantic import BaseModel\nclass State(BaseModel):\n    x: int = 0",
}


def keys_of(script):
    return [(key.name, key.type, key.reducer) for key in read_state(script.shape()).keys]


@pytest.mark.parametrize("kind", CLASSES)
def test_a_key_is_added_changed_and_removed(script, kind):
    script.write(CLASSES[kind] + BUILD, HEADER)
    original = script.text
    assert read_state(script.shape()).kind == kind
    script.edit(AddKey("notes", "list[Any]", "operator.add"))
    assert keys_of(script) == [("x", "int", None), ("notes", "list[Any]", "operator.add")]
    assert script.graph().invoke({"x": 1}) == {"x": 1, "notes": []}
    script.edit(RenameKey("notes", "chat"), RetypeKey("chat", "list[AnyMessage]"), SetReducer("chat", "add_messages"))
    assert keys_of(script)[1] == ("chat", "list[AnyMessage]", "add_messages")
    assert script.graph().invoke({"x": 1, "chat": ["hi"]})["chat"][0].content == "hi"
    script.edit(RemoveKey("chat"))
    assert script.text.split() == original.split()


def test_keys_are_read_through_files_and_base_classes(script):
    base = script.path.with_name("base_state.py")
    base.write_text(
        "from operator import add\nfrom typing import Annotated, NotRequired\n"
        "from langgraph.graph import MessagesState\n"
        "class Base(MessagesState):\n    log: NotRequired[Annotated[list, add]]\n"
    )
    script.write(f"from base_state import Base\nclass State(Base):\n    pass{BUILD}", HEADER)
    messages, log = read_state(script.shape()).keys
    assert (messages.reducer, bool(messages.lock)) == ("add_messages", True)
    assert (log.type, log.reducer, log.place.file, log.lock) == ("list", "operator.add", str(base), None)
    assert plan_edits(script.shape(), [SetReducer("log", None)]).needs_review
    assert script.edit(AddKey("mood")) == ["-    pass", "+    mood: str"]


def test_messages_state_gains_a_key_through_a_subclass(script):
    script.write(
        """
        from langgraph.graph import MessagesState

        def chat(state: MessagesState):
            return {"mood": state["mood"] + "!"}

        graph = StateGraph(MessagesState).add_node(chat).add_edge(START, "chat").compile()
    """,
        HEADER,
    )
    script.edit(AddKey("mood"))
    assert script.graph().invoke({"mood": "ok"})["mood"] == "ok!"


def test_a_renamed_key_is_followed_in_this_graphs_functions_only(script):
    template = """
        class State(TypedDict):
            KEY: int
        class Input(TypedDict):
            KEY: int

        def unrelated(state):
            return {"k": state["k"]}

        def helper(values, other):
            return values.get("KEY", 0) + other["k"]

        def one(state):
            update = {"KEY": helper(state, {"k": 1})}
            update["KEY"] += len(f"{state['KEY']}k")
            return update

        def two(s):
            return Command(update=dict(KEY=s["KEY"] * 2)) if "KEY" in s else {"other": {"k": 1}}

        g = StateGraph(State, input_schema=Input).add_node(one).add_node("k", two).add_edge(START, "one")
        g.add_conditional_edges("one", lambda state: [Send("k", {"KEY": state["KEY"]})])
        graph = g.compile()
    """
    script.write(template.replace("KEY", "total"))
    expected = script.text
    script.write(template.replace("KEY", "k"))
    script.edit(RenameKey("k", "total"))
    assert script.text == expected
    assert script.graph().invoke({"total": 1}) == {"total": 8}


def test_a_key_that_is_read_stays_and_one_that_is_only_written_goes(script):
    script.write(
        """
        from dataclasses import dataclass
        @dataclass
        class State:
            read: int = 0
            written: int = 0
            "About it."
        def step(state):
            return {"written": state.read, "read": 1}
        graph = StateGraph(State).add_node(step).add_edge(START, "step").compile()
    """,
        HEADER,
    )
    assert script.refusal(RemoveKey("read"))[0].startswith("return {")
    assert script.edit(RemoveKey("written"))[-1] == '+    return {"read": 1}'
    assert "About" not in script.text


@pytest.mark.parametrize(
    ("extra", "edit", "reason"),
    [
        ("", AddKey("x"), "already has"),
        ("", AddKey("two words"), "cannot be a key"),
        ("", AddKey("y", "Unheard"), "not defined"),
        ("", AddKey("y", "int", default="1"), "no defaults"),
        ("", RemoveKey("y"), "no key named"),
        ("\nState = dict", AddKey("y"), "in the code"),
        ("\nother = StateGraph(State)", RenameKey("x", "y"), "other graph"),
    ],
)
def test_what_would_break_the_state_is_refused(script, extra, edit, reason):
    script.write(CLASSES["typeddict"] + extra + BUILD, HEADER)
    assert reason in script.refusal(edit)[1]


def test_a_file_that_is_saved_while_its_state_is_being_read_is_read_as_it_was(script):
    script.write(CLASSES["typeddict"] + BUILD, HEADER)
    builder = Builder(script.shape())
    script.write(CLASSES["typeddict"] + "\n    y: str" + BUILD, HEADER)
    assert [key.name for key in Schema(builder).describe().keys] == ["x"]


def test_a_renamed_key_is_followed_through_copies_wrappers_and_callers(script):
    template = """
        from typing import cast

        class State(TypedDict):
            KEY: int

        def logged(function):
            return lambda state: function(state)

        def describe(prefix, state: State):
            return prefix + str(state["KEY"])

        def one(state):
            copy = {**cast(dict, state), "KEY": 1}
            return {"KEY": copy.copy()["KEY"] + state["KEY"]}

        graph = StateGraph(State).add_node("one", logged(one)).add_edge(START, "one").compile()
        first = {"KEY": 1}
        result = graph.invoke(first)
        assert result["KEY"] == graph.with_config().invoke(State(KEY=1))["KEY"] == {"k": 2}["k"]
    """
    script.write(template.replace("KEY", "total"))
    expected = script.text
    script.write(template.replace("KEY", "k"))
    script.edit(RenameKey("k", "total"))
    assert script.text == expected


def test_a_key_stays_while_the_graphs_caller_reads_it(script):
    script.write(BUILD + 'print(graph.invoke({"x": 1})["x"])\n')
    assert script.refusal(RemoveKey("x"))[0].startswith("print")


def test_a_key_stays_where_a_graph_that_cannot_be_traced_is_given_it(script):
    script.write(BUILD + 'def ask(chain, some_graph):\n    chain.invoke({"x": 1})\n    some_graph.invoke({"x": 1})')
    assert script.refusal(RenameKey("x", "y"))[0].startswith("some_graph")


def test_a_key_stays_where_a_function_that_cannot_be_found_may_use_it(script):
    script.write("""
        steps = [lambda state: {}, lambda state: {"x": state["x"] + 1}]
        graph = StateGraph(State).add_node("n", steps[1]).add_edge(START, "n").compile()
    """)
    line, reason = script.refusal(RenameKey("x", "y"))
    assert line.startswith("steps =")
    assert "'n' cannot be found" in reason


def test_a_key_stays_where_another_graphs_state_inherits_it(script):
    script.write("class Other(State):\n    pass\nother = StateGraph(Other)" + BUILD)
    assert script.refusal(RenameKey("x", "y"))[0] == "other = StateGraph(Other)"


def test_a_new_key_takes_the_place_of_no_statement(script):
    script.write(CLASSES["pydantic"] + "\n    print('defined')" + BUILD, HEADER)
    assert script.edit(AddKey("note")) == ['+    note: str = ""']


def test_an_import_that_a_quoted_type_needs_is_kept(script):
    classes = "class State(TypedDict):\n    x: Decimal\n    y: 'list[Decimal]'"
    script.write("from decimal import Decimal\nfrom typing import TypedDict\n" + classes + BUILD, HEADER)
    assert script.edit(RetypeKey("x", "int")) == ["-    x: Decimal", "+    x: int"]
