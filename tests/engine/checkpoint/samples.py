"""Values of every kind that history stores, and a comparison stricter than `==`."""

import collections
import dataclasses
import datetime as dt
import enum
import ipaddress
import re
import types
from decimal import Decimal
from fractions import Fraction
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any, Generic, NamedTuple, TypeVar
from uuid import UUID
from zoneinfo import ZoneInfo

import numpy as np
import pydantic
from langchain_core import messages as lc
from langchain_core.documents import Document

from engine.types import Command, Interrupt, Overwrite, Send

Item = TypeVar("Item")


class Colour(enum.Enum):
    RED = 1
    PAIR = (1, 2)
    HANDLER = object()


class Mood(enum.StrEnum):
    CALM = "calm"


class Access(enum.Flag):
    READ = 1
    WRITE = 2


class Bits(enum.IntFlag):
    LOW = 1


@dataclasses.dataclass
class Plain:
    name: str
    tags: list = dataclasses.field(default_factory=list)


@dataclasses.dataclass
class Inherited(Plain):
    size: int = 0
    doubled: int = dataclasses.field(init=False)

    def __post_init__(self):
        self.size += 1
        self.doubled = self.size * 2
        self.undeclared = "kept"


@dataclasses.dataclass(frozen=True, slots=True)
class Point:
    x: Any
    y: Any = 0


@dataclasses.dataclass(slots=True)
class Cell:
    value: Any


@dataclasses.dataclass
class Crate(Generic[Item]):
    item: Item


@dataclasses.dataclass
class Refused(Exception):
    reason: str


class Pair(NamedTuple):
    left: Any
    right: Any = None


class Person(pydantic.BaseModel):
    full_name: str = pydantic.Field(alias="fullName")
    age: int = 0
    friends: list["Person"] = []

    @pydantic.field_validator("age")
    @classmethod
    def older(cls, age):
        return age + 1


class Box(pydantic.BaseModel, Generic[Item]):
    item: Item


class Numbers(pydantic.RootModel[list[int]]):
    pass


class NotedNumbers(Numbers):
    _note: str = ""


class Closed(pydantic.BaseModel):
    one: Any
    other: Any = None


class Open(pydantic.BaseModel, extra="allow", validate_assignment=True):
    known: Any = None
    _private: Any = 0


class Frozen(pydantic.BaseModel, frozen=True):
    key: str


@pydantic.dataclasses.dataclass
class Checked:
    count: int


class Aside(lc.AIMessage):
    audience: list[str] = pydantic.Field(default_factory=lambda: ["all"])


class Label(str):
    __slots__ = ("language",)


class Stack(list):
    def __init__(self, name, items):
        super().__init__(items)
        self.name = name


class Recent(collections.OrderedDict):
    pass


class Tally(collections.Counter):
    pass


class Groups(collections.defaultdict):
    pass


class Window(collections.deque):
    pass


class Timeout(OSError):
    def __init__(self, seconds):
        super().__init__(f"after {seconds} s")
        self.seconds = seconds


def having(value, **attributes):
    for name, attribute in attributes.items():
        setattr(value, name, attribute)
    return value


def _make_local():
    @dataclasses.dataclass
    class Local:
        number: int

    return Local


_CALL = {"name": "find", "args": {"q": (1, True)}, "id": "1"}
_USAGE = {"input_tokens": 1, "output_tokens": 2, "total_tokens": 3}

SAMPLES = {
    "scalars": [None, True, 1, 1.0, -0.0, 2**63, -(2**63), 10**5000, 1e308, float("inf"), float("nan"), 1 - 2j],
    "text": ["", "naïve 世界 🎉", "\x00\r\n\t", "\ud800", "\ud83c\udf89", "$", "x" * 5000, "y" * 300_000],
    "bytes": [b"", bytes(range(256)), bytearray(b"ab")],
    "collections": [(), (1, (2, [3])), {1, "a", (2,)}, frozenset({frozenset()}), range(1, 9, 2), [[], {}]],
    "dicts": [{1: "a", (2,): None, None: 0}, {"$": "tuple", "v": [1]}, {"b": 1, "a": 2}, {Mood.CALM: 1}],
    "deques": [collections.deque([1]), collections.deque("abc", 2)],
    "mappings": [
        collections.OrderedDict(b=1, a=2),
        collections.Counter("aab"),
        collections.defaultdict(list, a=[1]),
        collections.defaultdict(None),
        types.SimpleNamespace(a=(1,)),
    ],
    "times": [
        dt.datetime(2024, 10, 27, 2, 30, 0, 5),
        dt.datetime(2024, 10, 27, 2, 30, fold=1, tzinfo=ZoneInfo("Europe/Berlin")),
        dt.datetime(2024, 1, 1, tzinfo=dt.UTC),
        dt.datetime(2024, 1, 1, tzinfo=dt.timezone(dt.timedelta(hours=-3.5))),
        dt.date.min,
        dt.time(1, 2, tzinfo=dt.UTC),
        dt.timedelta(-1, 2, 3),
        dt.UTC,
        ZoneInfo("Asia/Tokyo"),
    ],
    "library": [
        *(UUID(int=5), Decimal("1.10"), Decimal("NaN"), Fraction(1, 3), re.compile("a+", re.I), re.compile(b"b")),
        *(Path("a b/c"), PurePosixPath("/a"), PureWindowsPath("C:/a"), ipaddress.ip_network("2001:db8::/32")),
        *(pydantic.SecretStr("hidden"), pydantic.HttpUrl("https://example.org/a")),
    ],
    "enums": [*Colour, Mood.CALM, Access.READ | Access.WRITE, Access(0), Bits(9), re.I | re.M],
    "dataclasses": [Plain("a", [(1,)]), Inherited("b"), Point(Cell(1)), {Point(1)}, Checked("3"), Crate[int](1)],
    "a local class": _make_local()(1),
    "named tuples": Pair(Pair(1)),
    "models": [Person(fullName="A", age=1, friends=[Person(fullName="B")]), {Frozen(key="k"): 1}],
    "generic models": [Box[int](item=1), Box[list[Person]](item=[Person(fullName="A")]), Box(item=(1,))],
    "root models": [Numbers([1]), having(NotedNumbers([2]), _note="noted"), pydantic.RootModel[str]("a")],
    "extra and private": [Open(), having(Open(known=1, more=(2,)), _private={3})],
    "messages": [
        lc.HumanMessage("hi", id="1", name="ann"),
        lc.HumanMessage([{"type": "text", "text": "hi"}, "there"], mood=("extra",)),
        lc.HumanMessage([]),
        lc.SystemMessage(""),
        lc.AIMessage("", tool_calls=[_CALL], usage_metadata=_USAGE, additional_kwargs={"parsed": Frozen(key="k")}),
        lc.ToolMessage("no", tool_call_id="1", status="error", artifact=np.arange(2)),
        lc.ToolMessage("", tool_call_id="", artifact={}),
        lc.ChatMessage("hi", role="judge"),
        lc.FunctionMessage("hi", name="find"),
        lc.RemoveMessage("1"),
        lc.AIMessageChunk("h", tool_call_chunks=[{"name": "find", "args": '{"q', "id": "1", "index": 0}]),
        *(cls("h") for cls in (lc.HumanMessageChunk, lc.SystemMessageChunk)),
        lc.ToolMessageChunk("h", tool_call_id="1"),
        lc.BaseMessage("hi", type="human"),
        Aside("psst"),
    ],
    "documents": Document("text", metadata={"page": 1}, id="d"),
    "arrays": [
        *(np.arange(6).reshape(2, 3).T, np.array(1.5), np.zeros((0, 3)), np.array(["a", "bc"]), np.array([1], ">i2")),
        *(np.array([[1], "a", None], object), np.array([(1, 2.0)], "i4,f8"), np.array(["2024"], "datetime64[D]")),
    ],
    "numpy scalars": [np.float64(1), np.float32("nan"), np.int8(1), np.bool_(True), np.str_(""), np.str_("a")],
    "control": [Send("a", {"b": (1,)}), Command(goto=[Send("a", 1)], resume=None), Overwrite([1]), Interrupt(1, "i")],
    "subclasses": [
        *(having(Label("hi"), language="en"), Stack("s", [(1,)]), Recent(b=1, a=2), Tally("aab")),
        *(Groups(set, a={1}), Window("abc", 2)),
    ],
    "exceptions": [
        *(ValueError("a", 1), KeyError(), FileNotFoundError(2, "gone", "a.txt"), Timeout(3), Refused("no")),
        RuntimeError(Point(1)),
        *(UnicodeDecodeError("utf-8", b"\xff", 0, 1, "bad"), ExceptionGroup("both", [TypeError("a")])),
    ],
}

for number, message in enumerate(SAMPLES["messages"]):
    # Some get a random id, which would differ in another process.
    message.id = message.id and str(number)


def anatomy(value):
    """Plain data that is equal for two values only if their types, order and hidden attributes all are."""
    cls = type(value)
    if isinstance(value, enum.Enum):
        return cls, value
    if isinstance(value, np.ndarray | np.generic):
        return cls, value.dtype, value.shape, repr(value.tolist())
    if isinstance(value, lc.BaseMessage):
        return cls, anatomy(dict(value))
    if isinstance(value, pydantic.BaseModel):
        return cls, anatomy([vars(value), value.model_extra, value.__pydantic_private__, value.model_fields_set])
    attributes = {name: getattr(value, name) for name in getattr(cls, "__slots__", ()) if cls in (Point, Cell, Label)}
    if cls.__module__ in (__name__, "engine.types", "types"):
        attributes |= {name: each for name, each in getattr(value, "__dict__", {}).items() if name != "__orig_class__"}
    return cls, _contents(value), [(name, anatomy(each)) for name, each in attributes.items()]


def _contents(value):
    if isinstance(value, dict):
        return [(anatomy(key), anatomy(each)) for key, each in value.items()], getattr(value, "default_factory", None)
    if isinstance(value, list | tuple | collections.deque):
        return [anatomy(each) for each in value], getattr(value, "maxlen", None)
    if isinstance(value, set | frozenset):
        return sorted(repr(anatomy(each)) for each in value)
    if isinstance(value, BaseException):
        return str(value), anatomy(value.args)
    if dataclasses.is_dataclass(value) or isinstance(value, types.SimpleNamespace):
        return None
    return value if isinstance(value, int | pydantic.SecretStr) else repr(value)
