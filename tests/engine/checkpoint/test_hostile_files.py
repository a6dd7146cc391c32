"""A history file chooses classes and contents. Whatever it chooses, reading it runs none of their code."""

import dataclasses
import enum
import gc
import importlib.util
import sys
from contextlib import suppress
from typing import Any, NamedTuple

import pydantic
import pytest
from hypothesis import given
from hypothesis import strategies as st
from langchain_core.messages import HumanMessage

from engine.checkpoint.decoder import decode
from engine.checkpoint.encoder import encode
from engine.errors import HistoryError, UnstorableValueError
from tests.engine.checkpoint.graphs import chain, saver_at, thread
from tests.engine.checkpoint.samples import SAMPLES

ran = []


def effect(*arguments, **keywords):
    ran.append(arguments)


def made():
    effect()


class Hooks:
    __init__ = __setattr__ = __setstate__ = __setitem__ = __call__ = append = extend = update = effect


class Proxy:
    __getattribute__ = effect


class Curious(type):
    __getattr__ = __call__ = effect


class WithMetaclass(metaclass=Curious):
    pass


@dataclasses.dataclass(init=False)
class WithSetter(Hooks):
    path: str = property(effect, effect)
    __new__ = __post_init__ = effect


@dataclasses.dataclass
class WithFactory:
    folder: str = dataclasses.field(default_factory=made)


@dataclasses.dataclass
class WithFinalizer:
    __del__ = effect


class Model(pydantic.BaseModel):
    path: str = ""
    _client: Any = pydantic.PrivateAttr(default_factory=made)
    model_post_init = effect

    @pydantic.model_validator(mode="before")
    @classmethod
    def check(cls, given):
        effect()


class ModelWithFactory(pydantic.BaseModel):
    folder: str = pydantic.Field(default_factory=made)


class Message(HumanMessage):
    folder: str = pydantic.Field(default_factory=made)


class Choice(enum.Enum):
    ONE = 1
    _missing_ = classmethod(effect)


class Flags(enum.Flag):
    ONE = 1
    _missing_ = classmethod(effect)


class Tuple(NamedTuple("Tuple", [("path", str)])):
    __new__ = _make = effect


@dataclasses.dataclass
class Convertible:
    __iter__ = __len__ = __getitem__ = __index__ = __float__ = __eq__ = __bool__ = __str__ = keys = effect
    dtype = property(effect)


proxy = Proxy()
SUBCLASSES = {
    f"Sub{base.__name__}": type(f"Sub{base.__name__}", (Hooks, base), {"__new__": effect})
    for base in (OSError, ValueError, dict, list, str, int, *(type(each) for each in SAMPLES["mappings"][:3]))
}
globals().update(SUBCLASSES)

NAMES = [
    *("effect", "Hooks", "Hooks.append", "proxy", "proxy.inner", "WithMetaclass", "WithMetaclass.inner", "WithSetter"),
    *("WithFactory", "WithFinalizer", "Model", "ModelWithFactory", "Message", "Choice", "Flags", "Tuple", *SUBCLASSES),
]
TAGS = ["dataclass", "model", "message", "enum", "namedtuple", "exception", "subclass", "defaultdict"]
PAYLOADS = [{}, {"path": "a"}, ["a"], [], "a", 3, *encode(SAMPLES["mappings"][:3])]


@pytest.fixture(autouse=True)
def nothing_ran():
    ran.clear()
    yield
    gc.collect(0)
    assert ran == []


@pytest.mark.parametrize("name", NAMES)
def test_no_tag_makes_a_loaded_class_or_function_run(name):
    named = f"{__name__}:{name}"
    for tag in TAGS:
        for payload in PAYLOADS:
            with suppress(HistoryError):
                decode({"$": tag, "class": named, "factory": named, "v": payload, "attributes": {"path": "a"}})


def test_an_object_in_the_place_of_other_data_is_not_converted():
    planted = {"$": "dataclass", "class": f"{__name__}:Convertible", "v": {}}
    by_value = [{"$": "enum", "class": f"{__name__}:{name}", "v": 1} for name in ("Choice", "Flags")]
    errors = [{"$": "exception", "class": "builtins:SyntaxError", "v": []}]
    records = [{"$": "ndarray", "dtype": encode([("a", "|O"), ("b", "<f8")]), "shape": [1], "v": []}]
    for tree in [*_tagged(encode(SAMPLES)), *by_value, *errors, *records]:
        for key in tree.keys() - {"$"}:
            for stand_in in (planted, [planted], ["a", planted], ["a", encode(b"a"), planted, planted, "a"]):
                with suppress(HistoryError):
                    decode({**tree, key: stand_in})


def test_classes_with_hooks_are_still_read():
    assert vars(decode({"$": "dataclass", "class": f"{__name__}:WithSetter", "v": {"path": "a"}})) == {"path": "a"}
    assert decode({"$": "model", "class": f"{__name__}:Model", "v": {"path": "a"}}).path == "a"


def test_a_missing_field_with_a_factory_is_named():
    with pytest.raises(HistoryError, match=r"WithFactory.*'folder'.*plain default"):
        decode({"$": "dataclass", "class": f"{__name__}:WithFactory", "v": {}})


def test_a_class_with_a_finalizer_is_refused_when_saved():
    with pytest.raises(UnstorableValueError, match="WithFinalizer"):
        encode(WithFinalizer())
    gc.collect()
    ran.clear()


@pytest.mark.parametrize("is_lazy", [False, True])
def test_a_module_is_not_loaded(is_lazy, file, tmp_path, monkeypatch):
    (tmp_path / "planted.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()\nclass Order: pass")
    monkeypatch.syspath_prepend(tmp_path)
    if is_lazy:
        spec = importlib.util.find_spec("planted")
        spec.loader = importlib.util.LazyLoader(spec.loader)
        monkeypatch.setitem(sys.modules, "planted", module := importlib.util.module_from_spec(spec))
        spec.loader.exec_module(module)
    builder, saver = chain(put=lambda state: {"value": "bait"}), saver_at(file)
    builder.compile(saver).invoke({}, thread())
    planting = "UPDATE stepgraph_checkpoints SET body = CAST(replace(body, '\"bait\"', ?) AS BLOB)"
    saver.history.write([(planting, ['{"$":"dataclass","class":"planted:Order","v":{}}'])])
    with pytest.raises(HistoryError, match="planted"):
        builder.compile(saver_at(file)).get_state(thread())
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("dtype", ["|O", [{"$": "tuple", "v": ["a", "|O"]}]])
def test_bytes_are_never_taken_for_pointers(dtype):
    with pytest.raises(HistoryError):
        decode({"$": "ndarray", "dtype": dtype, "shape": [1], "v": "QUFBQUFBQUE="})


def _tagged(tree):
    if isinstance(tree, dict):
        yield from [tree] if "$" in tree else []
        tree = list(tree.values())
    for part in tree if isinstance(tree, list) else ():
        yield from _tagged(part)


@given(
    st.sampled_from(list(_tagged(encode(SAMPLES)))),
    st.sampled_from(["$", "v", "class", "name", "unset", "private", "attributes", "dtype", "shape", "factory"]),
    st.sampled_from([None, -1, "", "x", [], [[]], {}, {"$": 1}, {"type": "ai"}]),
)
def test_a_misshapen_value_raises_only_history_errors(tree, key, junk):
    with suppress(HistoryError):
        decode({**tree, key: junk})
