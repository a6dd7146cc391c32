"""Values come back as they were, and those that cannot fail at their own step."""

import collections
import copy
import dataclasses
import enum
import json
import threading
import time
from typing import Any

import numpy as np
import pydantic
import pytest

from engine.checkpoint.decoder import decode
from engine.checkpoint.encoder import encode
from engine.checkpoint.history import open_history
from engine.checkpoint.memory import InMemorySaver
from engine.checkpoint.states import States
from engine.checkpoint.walk import DEEPEST_NESTING
from engine.errors import HistoryError, UnstorableValueError
from engine.types import Command, Send, interrupt
from engine.worker.saver import saver_on
from tests.engine.checkpoint.graphs import chain, loop, python, saver_at, thread
from tests.engine.checkpoint.samples import SAMPLES, Box, Cell, Colour, Numbers, Open, Pair, Plain, Point, anatomy


@pytest.mark.parametrize("name", SAMPLES)
def test_a_value_comes_back_from_the_file(name, file):
    builder = chain(put=lambda state: {"value": SAMPLES[name]})
    builder.compile(saver_at(file)).invoke({}, thread())
    after, before, *_ = builder.compile(saver_at(file)).get_state_history(thread())
    assert anatomy(after.values["value"]) == anatomy(SAMPLES[name])
    assert anatomy(before.tasks[0].result["value"]) == anatomy(SAMPLES[name])


@pytest.mark.parametrize("name", SAMPLES)
def test_a_tree_is_plain_json_and_survives_a_round_trip(name):
    tree = encode(SAMPLES[name])
    assert anatomy(json.loads(json.dumps(tree, allow_nan=False, ensure_ascii=False))) == anatomy(tree)
    assert anatomy(encode(decode(tree))) == anatomy(tree)


def test_values_come_back_in_a_new_process(file):
    chain(put=lambda state: {"value": SAMPLES}).compile(saver_at(file)).invoke({}, thread())
    script = """if True:
        import sys
        from tests.engine.checkpoint.graphs import saver_at, thread
        from tests.engine.checkpoint.samples import SAMPLES, anatomy
        stored = saver_at(sys.argv[1]).get(thread())["channel_values"]["value"]
        sys.exit(", ".join(name for name in SAMPLES if anatomy(stored[name]) != anatomy(SAMPLES[name])) or 0)
    """
    assert python(script, file).wait() == 0


def test_messages_and_documents_are_read_by_a_process_that_has_not_imported_them(file):
    value = [SAMPLES["messages"][0], SAMPLES["documents"]]
    chain(put=lambda state: {"value": value}).compile(saver_at(file)).invoke({}, thread())
    script = """if True:
        import sys
        from tests.engine.checkpoint.graphs import saver_at, thread
        assert "langchain_core" not in sys.modules
        message, document = saver_at(sys.argv[1]).get(thread())["channel_values"]["value"]
        assert (message.text, document.page_content) == ("hi", "text")
    """
    assert python(script, file).wait() == 0


def test_restored_objects_work_as_usual():
    message, numbers, model = decode(encode([SAMPLES["messages"][1], Numbers([1]), Open(more=1)]))
    model.known = 2
    assert message == SAMPLES["messages"][1] == copy.deepcopy(message)
    assert message.model_dump() == SAMPLES["messages"][1].model_dump()
    assert (numbers.model_dump_json(), model.model_dump(exclude_unset=True)) == ("[1]", {"known": 2, "more": 1})
    assert decode(encode(np.arange(3))).flags.writeable


def test_a_generic_model_whose_arguments_this_process_never_gave():
    tree = encode(Box[int](item=1))
    assert decode({**tree, "class": tree["class"].replace("[int]", "[Unseen]")}) == Box[int](item=1)


class Connected(pydantic.BaseModel):
    address: str
    _calls: int = 0
    _lock: Any = None

    def model_post_init(self, context):
        self._lock = threading.Lock()


@pytest.mark.parametrize("describes", [False, True])
@pytest.mark.parametrize("passed_through", [lambda model: model, copy.copy, lambda model: decode(encode(model))])
def test_a_private_lock_is_made_again_when_used(describes, passed_through):
    model = Connected(address="a")
    model._calls = 3
    restored = passed_through(decode(encode(model, describes=describes)))
    assert (restored._lock.locked(), restored._calls) == (False, 3)


def test_private_links_back_to_a_parent_are_left_out():
    parent = Open(known=[Open() for _ in range(20)])
    for child in parent.known:
        child._private = parent
    assert [child._private for child in decode(encode(parent)).known] == [0] * 20


def test_an_exception_that_only_its_own_code_can_make_keeps_its_base_and_text():
    with pytest.raises(pydantic.ValidationError) as caught:
        Numbers(["a"])
    assert anatomy(decode(encode(caught.value))) == anatomy(ValueError(str(caught.value)))


class TestEditedClasses:
    def test_new_fields_take_their_defaults(self):
        for value in (Plain("a"), Point(1), Pair(1), Open()):
            tree = encode(value)
            tree["v"].popitem()
            assert decode(tree) == value

    def test_an_enum_is_found_by_name_or_else_by_value(self):
        tree = encode(Colour.RED)
        assert decode({**tree, "v": 7}) is decode({**tree, "name": "CRIMSON"}) is Colour.RED
        with pytest.raises(HistoryError, match=r"Colour\.CRIMSON"):
            decode({**tree, "name": "CRIMSON", "v": 7})

    def test_a_class_that_is_gone_is_named(self):
        with pytest.raises(HistoryError, match=r"Order from the module 'shop'.*Import it"):
            decode({"$": "dataclass", "class": "shop:Order", "v": {}})

    def test_a_class_defined_again_takes_over(self, monkeypatch):
        tree, newer = encode(Cell(1)), dataclasses.make_dataclass("Cell", ["value"])
        monkeypatch.setattr(f"{Cell.__module__}.Cell", newer)
        assert type(decode(tree)) is newer


class Client:
    pass


class Anything(enum.Enum):
    KNOWN = 1

    @classmethod
    def _missing_(cls, value):
        member = object.__new__(cls)
        member._name_, member._value_ = "UNKNOWN", value
        return member


def circle():
    ring = {}
    ring["left"] = ring["right"] = [ring]
    return ring


def nested(levels, wrap, core=0):
    for _ in range(levels):
        core = wrap(core)
    return core


UNSTORABLE = {
    "Client": Client(),
    "function": {"deep": [Plain("a", [lambda: None])]},
    "lock": (threading.Lock(),),
    "type": int,
    "generator": (each for each in "ab"),
    "struct_time": time.gmtime(0),
    "MaskedArray": np.ma.array([1]),
    "recarray": np.rec.array([(1, 2)]),
    "StringDType": np.array(["a"], np.dtypes.StringDType()),
    "defaultdict": collections.defaultdict(lambda: 1),
    "Anything": Anything(2),
    "holds itself": circle(),
    "levels deep": nested(5000, lambda core: [core]),
}


@pytest.mark.parametrize("what", UNSTORABLE)
def test_an_unstorable_value_fails_at_its_step_and_the_thread_goes_on_once_mended(what):
    values, ran = [UNSTORABLE[what], "mended"], []
    builder = chain(first=lambda state: {"log": [1]}, fetch=lambda state: {"value": values.pop(0)}, last=ran.append)
    graph = builder.compile(InMemorySaver())
    with pytest.raises(UnstorableValueError, match=f"'value', as 'fetch' left it.*{what}"):
        graph.invoke({}, thread())
    assert (ran, graph.get_state(thread()).next) == ([], ("fetch",))
    assert graph.invoke(None, thread()) == {"log": [1], "value": "mended"}


@pytest.mark.parametrize(
    ("node", "place"),
    [
        (lambda state: state["value"].append(Client()), "'value', as 'act' left it"),
        (lambda state: Command(goto=Send("act", Client())), "What 'act' sent to 'act'"),
        (lambda state: interrupt(Client()), "question, answer or result in 'act'"),
    ],
)
def test_other_ways_to_an_unstorable_value_are_named(node, place):
    with pytest.raises(UnstorableValueError, match=f"{place}.*Client"):
        chain(act=node).compile(InMemorySaver()).invoke({"value": []}, thread())


@pytest.mark.parametrize("what", UNSTORABLE)
def test_a_saver_that_describes_lets_the_run_go_on(what):
    saver = InMemorySaver()
    saver.describes = True
    graph = chain(fetch=lambda state: {"value": UNSTORABLE[what]}, last=lambda state: {"log": [1]}).compile(saver)
    assert graph.invoke({}, thread())["log"] == [1]
    with pytest.raises(HistoryError, match=f"{what}.*was not stored"):
        graph.get_state(thread())


def test_a_saver_that_describes_keeps_no_secret():
    assert "hidden" not in json.dumps(encode([pydantic.SecretStr("hidden")], describes=True))


@pytest.mark.parametrize(
    "wrap", [lambda core: [core], lambda core: {1: core}, lambda core: (core,), Cell, lambda core: Open(known=core)]
)
def test_the_deepest_value_allowed_can_be_changed_and_read(wrap, file):
    builder = loop(lambda state: {"value": nested(DEEPEST_NESTING, wrap, state.get("count", 0))}, 3)
    builder.compile(saver_at(file)).invoke({}, thread())
    latest, *_ = builder.compile(saver_at(file)).get_state_history(thread())
    assert encode(latest.values["value"]) == encode(nested(DEEPEST_NESTING, wrap, 2))


@pytest.mark.parametrize("is_circular", [False, True])
def test_a_list_with_a_described_item_is_stored_exactly_after_a_pause(is_circular, file):
    def asks(state):
        state["value"][1]["tries"] += 1
        state["value"].append("asked")
        interrupt("?")

    unstorable = {}
    unstorable["held"] = unstorable if is_circular else threading.Lock()
    history = open_history(file)
    graph = chain(put=lambda state: {"value": [unstorable, {"tries": 0}]}, asks=asks).compile(saver_on(history))
    graph.invoke({}, thread())
    value = graph.invoke(Command(resume=1), thread())["value"]
    assert States(history, "t").at(history.find("t", ""))["value"] == [encode(each, describes=True) for each in value]
