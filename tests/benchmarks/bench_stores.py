"""The long-term store: 5,000 small records of 10 users."""

import sqlite3

from . import conversations
from .records import LANGGRAPH, TUNED, Benchmark, Line

_USERS, _SEARCHES = 10, 50


def use(trial, store):
    count = trial.size(5000)
    places = [(("users", f"user {number % _USERS}"), f"note {number}") for number in range(count)]
    records = [
        {"text": conversations.text(100), "topic": f"topic {number % 97}", "rank": number, "tags": ["new"]}
        for number in range(count)
    ]

    def put():
        for place, record in zip(places, records, strict=True):
            store.put(*place, record)

    def get():
        assert [store.get(*place).value for place in places] == records

    def search(filter):
        for _ in range(_SEARCHES):
            assert store.search(("users",), filter=filter)

    return {
        "put": trial.seconds(put) / count,
        "get": trial.seconds(get) / count,
        "common": trial.seconds(lambda: search({"topic": "topic 1"})) / _SEARCHES,
        "rare": trial.seconds(lambda: search({"rank": {"$lt": 3}})) / _SEARCHES,
    }


def in_memory(trial):
    from langgraph.store.memory import InMemoryStore

    return use(trial, InMemoryStore())


def in_sqlite(trial):
    from langgraph.store.sqlite import SqliteStore

    connection = sqlite3.connect(trial.folder / "store.db", check_same_thread=False, isolation_level=None)
    connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
    store = SqliteStore(connection)
    store.setup()
    return use(trial, store)


def _lines(store, peer):
    titles = {
        "put": f"`{store}` of 5,000 records: `put`",
        "get": "The same: `get`",
        "common": "The same: `search`, with a filter that one record in 97 meets",
        "rare": "The same: `search`, with a filter that three records meet",
    }
    return [Line(title, figure, peers=[peer], ratio=2) for figure, title in titles.items()]


BENCHMARKS = [
    Benchmark("memory-store", in_memory, _lines("InMemoryStore", LANGGRAPH)),
    Benchmark("sqlite-store", in_sqlite, _lines("SqliteStore", TUNED)),
]
