"""Threads that LangGraph wrote, imported and then read and continued by the engine."""

import dataclasses
import enum
import pickle
import random
import shutil
import sqlite3
from collections import deque, namedtuple
from contextlib import closing
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from threading import Event
from types import SimpleNamespace
from typing import Annotated, TypedDict
from uuid import uuid4

import ormsgpack
import pytest
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, RemoveMessage
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from pydantic import BaseModel

from engine.checkpoint.base import BaseCheckpointSaver
from engine.checkpoint.decoder import decode
from engine.worker.protocol.shape import GraphShape
from studio.errors import Cancelled, StepgraphError
from studio.production.source import open_source
from studio.production.unpacking import Unpacker
from studio.runner.history.catalogue import Catalogue
from studio.runner.history.importing import import_thread
from studio.runner.threads.tasks import finished_tasks
from studio.runner.threads.thread import Thread
from tests.foreign.savers import OURS, THEIRS, real_saver, thread
from tests.foreign.test_handing_over import SEEDS, go_on, outline
from tests.parity.random_graphs import build, design
from tests.parity.sides import logs

T = thread()


class Local:
    """A project's history, with a saver on it."""

    def __init__(self, catalogue):
        self.catalogue, self.saver = catalogue, BaseCheckpointSaver()
        self.saver.history = catalogue.history

    def take(self, address, name="t", **options):
        loaded = SimpleNamespace(name="graph", shape=GraphShape())
        return import_thread(self.catalogue, "graph", loaded, str(address), str(name), **options)


@pytest.fixture
def local(tmp_path):
    with closing(Catalogue(tmp_path / "history.db")) as catalogue:
        yield Local(catalogue)


@pytest.fixture
def file(tmp_path):
    """One finished thread, in a folder of its own."""
    (tmp_path / "the source #1").mkdir()
    with real_saver(str(path := tmp_path / "the source #1" / "100%.db")) as saver:
        THEIRS.chain(a=logs("a")).compile(saver).invoke({}, T)
    return path


def test_random_threads_read_the_same_and_end_the_same(history_url, local):
    with real_saver(history_url) as saver:
        for seed in SEEDS[: len(SEEDS) // 2]:
            plan, config, their_calls, our_calls = design(seed), thread(seed), [], []
            stops = {"interrupt_before": [random.Random(seed).choice(plan.nodes).name]}
            theirs = build(THEIRS, plan, their_calls).compile(saver, **stops)
            ours = build(OURS, plan, our_calls).compile(local.saver, **stops)
            theirs.invoke({"log": [], "top": 0}, config, durability="sync")
            go_on(THEIRS, theirs, config, times=seed % 3)
            local.take(history_url, seed)
            assert outline(ours.get_state(config)) == outline(theirs.get_state(config))
            histories = [[outline(each)[:3] for each in graph.get_state_history(config)] for graph in (ours, theirs)]
            assert histories[0][:-1] == histories[1][:-1]
            their_calls.clear()
            assert go_on(OURS, ours, config) == go_on(THEIRS, theirs, config)
            assert sorted(our_calls) == sorted(their_calls)


def test_importing_again_adds_the_newer_steps_and_keeps_a_local_fork(history_url, local):
    def make(lg):
        return lg.chain(a=logs("a"), ask=lg.asks("?"), c=lambda state: 1 / len(state["log"][-1]) and {"log": ["c"]})

    with real_saver(history_url) as saver:
        theirs, ours = make(THEIRS).compile(saver), make(OURS).compile(local.saver)
        theirs.invoke({}, T)
        assert dataclasses.astuple(local.take(history_url))[:4] == ("t", 3, 3, "waiting")
        assert ours.invoke(OURS.Command(resume="here"), T) == {"log": ["a", "here", "c"]}
        with pytest.raises(ZeroDivisionError):
            theirs.invoke(THEIRS.Command(resume=""), T)
    assert dataclasses.astuple(local.take(history_url))[:4] == ("t", 4, 1, "failed")
    assert local.take(history_url).added == 0
    shown = Thread(local.catalogue.history, "t")
    assert [shown.values(each.steps[-1])["log"] for each in shown.branches[""]] == [["a", "here", "c"], ["a", ""]]
    assert [(task.path, task.writes) for task in finished_tasks(shown, shown.latest)] == [(("ask",), [("log", [""])])]
    assert "ZeroDivisionError" in local.catalogue.thread("t").failure.message


def test_a_thread_of_the_same_name_that_was_made_here_is_left_alone(file, local):
    ours = OURS.chain(b=logs("b")).compile(local.saver)
    ours.invoke({}, T)
    assert [local.take(file).thread, local.take(file).thread] == ["t-2", "t-2"]
    assert ours.get_state(T).values == {"log": ["b"]}


def test_a_cancelled_import_leaves_nothing(file, local):
    cancel = Event()
    with pytest.raises(Cancelled):
        local.take(file, report=lambda done, total: cancel.set(), cancel=cancel)
    assert local.catalogue.history.scopes() == []


@pytest.mark.parametrize("beside", [(), ("-wal",), ("-wal", "-shm")])
def test_the_source_and_its_folder_stay_as_they_are(file, local, tmp_path, beside):
    folder = tmp_path / "copy"
    folder.mkdir()
    with real_saver(str(file)) as saver:
        THEIRS.chain(a=logs("a")).compile(saver).invoke({}, T)
        for ending in ("", *beside):
            shutil.copy(f"{file}{ending}", folder)
    before = {each.name: each.read_bytes() for each in folder.iterdir()}
    for mode in (0o755, 0o555):
        folder.chmod(mode)
        assert local.take(folder / file.name).checkpoints == (6 if beside else 3)
        assert {each.name: each.read_bytes() for each in folder.iterdir()} == before
    folder.chmod(0o755)


def test_listing_pages_and_searches(history_url):
    with real_saver(history_url) as saver:
        for name in ("Ann_1", "ann-2", "50%", "Борис"):
            THEIRS.chain(a=logs("a")).compile(saver).invoke({}, thread(name))
    with open_source(history_url) as source:
        found = [source.threads(*asked) for asked in (("", 1, 2), ("ANN",), ("n_",), ("%",), ("Бор",))]
    assert [[each.id for each in page] for page in found] == [
        ["50%", "ann-2"], ["ann-2", "Ann_1"], ["Ann_1"], ["50%"], ["Борис"]
    ]  # fmt: skip


def test_postgres_is_read_in_a_read_only_transaction_and_its_password_never_shows(postgres_url, local):
    with real_saver(postgres_url), open_source(postgres_url) as source:
        assert [*source._query("SELECT current_setting('transaction_read_only')", ())] == [("on",)]
    user, place = postgres_url.split("@")
    for address in (
        f"{user}hush@{place}",
        f"{user}hush@{place}".replace("postgresql", "postgresql+psycopg"),
        f"{user}hush@x@{place}",
    ):
        with pytest.raises(StepgraphError) as refusal:
            local.take(address)
        assert "hush" not in str(refusal.value)
    with pytest.raises(StepgraphError, match="no tables of LangGraph's"):
        local.take(f"{postgres_url}?schema=absent")
    with real_saver(postgres_url) as saver:
        assert not saver.conn.execute("SELECT 1 FROM pg_namespace WHERE nspname = 'absent'").fetchall()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        ("UPDATE checkpoints SET type = 'msgpack+aes'", r"encrypted \(aes\)"),
        ("UPDATE writes SET type = 'msgpack+aes'", "encrypted"),
        ("UPDATE checkpoints SET type = 'pickle'", "pickled"),
        ("UPDATE checkpoints SET type = 'cbor'", "unknown format 'cbor'"),
        ("UPDATE checkpoints SET checkpoint = substr(checkpoint, 1, 40)", "damaged"),
        ("UPDATE checkpoints SET metadata = '[]'", "damaged"),
        ("UPDATE checkpoints SET thread_id = 'other'", "no thread 't'"),
        ("DROP TABLE writes", "no tables of LangGraph's"),
    ],
)
def test_what_cannot_be_imported_is_named(file, local, damage, message):
    with closing(sqlite3.connect(file, isolation_level=None)) as connection:
        connection.execute(damage)
    with pytest.raises(StepgraphError, match=message):
        local.take(file)


def test_nothing_that_a_value_names_is_called(tmp_path):
    class Trap:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    unpacker, calls = Unpacker(), [["os", "mkdir", str(tmp_path / "ran")], ["os", "mkdir", [str(tmp_path / "ran")]]]
    trees = [unpacker.value("pickle", pickle.dumps(Trap()))]
    for code in range(9):
        trees += [
            unpacker.value("msgpack", ormsgpack.packb(ormsgpack.Ext(code, ormsgpack.packb(each)))) for each in calls
        ]
    nested = b"\xc0"
    for _ in range(2000):
        nested = ormsgpack.packb(ormsgpack.Ext(7, nested))
    assert "levels deep" in unpacker.value("msgpack", nested)["v"]
    assert trees[0]["$"] == "opaque" and not (tmp_path / "ran").exists()


class Colour(enum.Enum):
    RED = 1


@dataclasses.dataclass
class Point:
    x: int


class Cat(BaseModel):
    lives: int


class Home(BaseModel):
    at: Point
    pets: dict[str, list[Point | Cat]]
    said: list[AnyMessage]
    colour: Colour
    spare: Cat | None = None


Pair = namedtuple("Pair", "left right")


def test_values_come_back_as_langgraph_would_give_them():
    said = [HumanMessage("", id="1"), AIMessage("hi", id="2", tool_calls=[{"name": "f", "args": {}, "id": "c"}])]
    values = [
        *(None, b"x", 1.5, float("inf"), {1: 2, (1, 2): 3}, {"$": "enum"}, {1}, frozenset("a"), deque([1])),
        *(datetime.now(UTC), date.today(), time(1, 2, tzinfo=UTC), timedelta(1, 2, 3), Decimal("1.5"), uuid4()),
        *(Path("/a/b"), Colour.RED, Point(1), Pair(1, 2), said),
        Home(at=Point(1), pets={"a": [Cat(lives=9), Point(2)]}, said=said, colour=Colour.RED, spare=Cat(lives=1)),
    ]
    assert [decode(Unpacker().whole(*JsonPlusSerializer().dumps_typed(each))) for each in values] == values


def test_a_delta_channel_of_messages_is_rebuilt_and_any_other_is_named(tmp_path, local):
    def reducer(old, writes):
        for write in writes:
            old = THEIRS.add_messages(old, write)
        return old

    class Chat(TypedDict):
        messages: Annotated[list, THEIRS.DeltaChannel(reducer, snapshot_frequency=4)]
        sums: Annotated[list, THEIRS.DeltaChannel(lambda old, writes: [sum([*old, *writes])])]

    def reply(state):
        return {
            "messages": [RemoveMessage(state["messages"][-1].id), AIMessage("a"), AIMessage(str(uuid4()), id="b")],
            "sums": 1,
        }

    with real_saver(address := str(tmp_path / "deltas.db")) as saver:
        graph = THEIRS.chain(Chat, reply=reply).compile(saver)
        for turn in "123":
            graph.invoke({"messages": [{"role": "user", "content": turn}]}, T)
        expected = [each.values["messages"] for each in graph.get_state_history(T)][::-1]
    assert "'sums' between the snapshots" in " ".join(local.take(address).warnings)
    shown = Thread(local.catalogue.history, "t")
    assert [decode(shown.values(step).get("messages", [])) for step in shown.scopes[""]] == expected
