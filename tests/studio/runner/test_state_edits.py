import enum
from dataclasses import asdict
from decimal import Decimal

import pydantic
import pytest

from engine.constants import MISSING
from engine.worker.editing.fitting import SchemaMismatch, fit
from engine.worker.protocol.inquiries import EditRefused, EditTried, TryEdit
from engine.worker.protocol.running import EditState, RunEnded, RunPaused
from studio.values.plain import plain
from studio.values.revisions import typed_over
from tests.projects import write_graph

TYPED = """
    import dataclasses, datetime, enum, pydantic
    from typing import Literal
    from langchain_core.messages import AIMessage, AnyMessage
    from langgraph.channels import Topic
    from langgraph.graph import add_messages

    class Mode(enum.Enum):
        FAST, SLOW = "fast", "slow"

    @dataclasses.dataclass
    class Line:
        name: str
        due: datetime.date | None = None

    class Order(pydantic.BaseModel):
        cents: Annotated[int, pydantic.AfterValidator(lambda euros: euros * 100)]
        count: int = pydantic.Field(1, ge=1)
        lines: list[Line] = []

    class Typed(pydantic.BaseModel):
        messages: Annotated[list[AnyMessage], add_messages] = []
        order: Order | None = None
        mode: Mode = Mode.FAST
        size: Literal["s", "m"] = "s"
        rate: float = pydantic.Field(0.5, le=1)
        pairs: dict[int, tuple[str, int]] = {}
        seen: Annotated[list, Topic(str, accumulate=True)] = []
        loose: Any = None

    def fill(state):
        return {"messages": [AIMessage("Hi", id="1")], "loose": [Order(cents=2)], "seen": "a"}

    graph = StateGraph(Typed).add_node(fill).add_edge(START, "fill").compile()
    """


def request(runner, typed, **options):
    return EditState("t", typed_over(runner.values, typed), **options)


def edit(runner, typed, **options):
    runner.submit(request(runner, typed, **options))
    while (ended := runner.until(RunEnded)).status == "stopped":
        pass
    assert ended.status == "edited", ended.failure
    return runner.values


def attempt(runner, typed, *, asks_routers=True, **options):
    runner.ask(TryEdit(asdict(request(runner, typed, **options)), asks_routers), lambda answer: None)
    return runner.until(EditTried, EditRefused)


@pytest.fixture
def typed(load, tmp_path):
    runner = load(write_graph(tmp_path, TYPED))
    runner.start({})
    return runner


def test_plain_json_becomes_the_declared_types(typed):
    order = {"cents": 3, "lines": [{"name": "cup", "due": "2027-01-02"}]}
    messages = [*plain(typed.values["messages"]), {"role": "user", "content": "More"}]
    changes = {"order": order, "mode": "slow", "rate": 1, "pairs": {"1": ["a", 2]}, "seen": ["b"], "messages": messages}
    values = edit(typed, changes)
    line = values["order"]["v"]["lines"][0]
    assert (values["order"]["$"], line["$"], line["v"]["due"]["$"]) == ("model", "dataclass", "date")
    assert (values["mode"]["name"], repr(values["rate"]), values["seen"]) == ("SLOW", "1.0", ["b"])
    assert values["pairs"] == {"$": "dict", "v": [[1, {"$": "tuple", "v": ["a", 2]}]]}
    assert [(each["$"], each["v"]["type"]) for each in values["messages"]] == [("message", "ai"), ("message", "human")]


def test_a_number_typed_for_a_decimal_keeps_its_digits():
    assert fit(19.99, MISSING, Decimal, ()) == Decimal("19.99")


Access = enum.Flag("Access", "READ WRITE")
Level = enum.Enum("Level", "LOW HIGH")


class Person(pydantic.BaseModel):
    first_name: str = pydantic.Field(alias="firstName")
    age: int = pydantic.Field(0, validation_alias=pydantic.AliasChoices("years", "yrs"))


def test_aliases_combined_flags_and_keys_that_are_not_text_can_be_typed():
    for given, hint, expected in [
        ({"firstName": "Ann", "yrs": 3}, Person, Person(firstName="Ann", years=3)),
        ({"first_name": "Ann"}, Person, Person(firstName="Ann")),
        (3, Access, Access.READ | Access.WRITE),
        ({"2": 1}, dict[Level, int], {Level.HIGH: 1}),
        ({"0.5": 1, "2": 1}, dict[float, int], {0.5: 1, 2.0: 1}),
        ({"1": 1}, dict[int | str, int], {"1": 1}),
    ]:
        assert repr(fit(given, MISSING, hint, ())) == repr(expected)
    for given, hint in [(8, Access), ({"3": 1}, dict[Level, int]), ({"x": 1}, dict[float, int])]:
        with pytest.raises(SchemaMismatch):
            fit(given, MISSING, hint, ())


def test_an_untyped_key_keeps_its_classes_and_no_validator_touches_what_was_left_alone(typed):
    (order,) = edit(typed, {"loose": [{"cents": 200, "count": 5, "lines": []}]})["loose"]
    assert (order["$"], order["v"]) == ("model", {"cents": 200, "count": 5, "lines": []})


def test_each_misfit_is_placed_and_nothing_is_saved(typed):
    hi, steps = plain(typed.values["messages"][0]), len(typed.thread.steps)
    for changes, expected in [
        ({"rate": "high"}, "rate: This must be a number."),
        ({"rate": 2}, "rate: Input should be less than or equal to 1."),
        ({"mode": "fats"}, "mode: 'fats' is not one of the choices. Did you mean 'fast'?"),
        ({"size": "xl"}, "size: 'xl' is not one of the choices."),
        ({"order": {"cents": 1, "count": 0}}, "order.count: Input should be greater than or equal to 1."),
        ({"order": {"cent": 1}}, "order.cent: Order has no such field. Did you mean 'cents'?"),
        ({"order": {"cents": 1, "lines": [{"name": "a", "due": "soon"}]}}, "order.lines.0.due: This cannot be read"),
        ({"loose": [{"cents": 200, "count": True}]}, "loose.0.count: This must be a whole number."),
        ({"messages": [hi, hi | {"content": "Twin"}]}, "messages.1.id: An earlier message has this id."),
        ({"messages": [hi, {"type": "tool", "content": "x"}]}, "messages.1"),
        ({"rat": 1}, "The state has no key 'rat'. Did you mean 'rate'?"),
    ]:
        assert str(attempt(typed, changes).fault).startswith(expected)
    assert len(typed.thread.steps) == steps


def test_a_hint_that_the_program_breaks_does_not_bind_the_person(load, tmp_path):
    code = """
        class Lax(TypedDict):
            names: list[str]

        graph = StateGraph(Lax).add_node("a", lambda state: {"names": [1]}).add_edge(START, "a").compile()
        """
    runner = load(write_graph(tmp_path, code))
    runner.start({})
    assert edit(runner, {"names": [1, 2]})["names"] == [1, 2]


@pytest.mark.parametrize("asynchronous", ["", "async "])
def test_trying_an_edit_asks_the_router_and_leaves_a_paused_run_alone(load, tmp_path, asynchronous):
    code = f"""
        {asynchronous}def route(state):
            return state.get("value") or "b"

        builder = chain(a=None).add_node("b", logs("b")).add_node("c", logs("c"))
        graph = builder.add_conditional_edges("a", route).compile()
        """
    runner = load(write_graph(tmp_path, code))
    runner.start({}, pace="step")
    assert isinstance(runner.go("step"), RunPaused)
    assert attempt(runner, {"value": "c"}).next == ("c",)
    assert attempt(runner, {"value": "d"}).may_be_forced
    assert attempt(runner, {"value": "d"}, asks_routers=False).unasked == ("route",)
    assert runner.go("continue").status == "done"
    assert runner.values == {"log": ["a", "b"]}


def test_a_nodes_output_goes_through_the_reducers_and_drops_its_question(load, tmp_path):
    runner = load(write_graph(tmp_path, 'graph = chain(a=None, ask=lambda state: interrupt("?"), z=None).compile()'))
    runner.start({})
    assert len(attempt(runner, {"log": ["x"]}).open_questions) == 1
    tried = attempt(runner, {"log": ["x"]}, as_node="ask")
    assert (tried.next, tried.open_questions) == (("z",), ())
    assert edit(runner, {"log": ["x"]}, as_node="ask")["log"] == ["a", "x"]


def test_an_edit_reaches_a_waiting_subgraph_in_which_the_key_has_no_reducer(load, tmp_path):
    code = """
        class Inner(TypedDict):
            log: list

        def ask(state):
            return {"log": [f"{state['log']} {interrupt('?')}"]}

        inner = StateGraph(Inner).add_node(ask).add_edge(START, "ask").compile()
        graph = chain(a=None, inner=inner).compile()
        """
    runner = load(write_graph(tmp_path, code))
    runner.start({})
    edit(runner, {"log": ["typed"]})
    runner.start(resume=["yes"])
    assert runner.values["log"] == ["typed", "['typed'] yes"]


def test_a_state_that_is_a_plain_dict_is_edited_by_key(load, tmp_path):
    code = 'graph = StateGraph(dict).add_node("a", lambda state: {"x": (1,), "y": 2}).add_edge(START, "a").compile()'
    runner = load(write_graph(tmp_path, code))
    runner.start({})
    assert edit(runner, {"y": 3}) == {"x": {"$": "tuple", "v": [1]}, "y": 3}
