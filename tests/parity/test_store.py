import asyncio
import random
import sqlite3
from contextlib import closing
from importlib import import_module

import pytest
from langchain_core.embeddings import DeterministicFakeEmbedding

LABELS = ["a", "ab", "b_", "记%"]
VALUE = {
    "a": "x",
    "n": 1,
    "t": True,
    "z": None,
    "l": [{"t": "p", "u": 2}, {"v": [1, 2]}],
    "o": {"b": "中", "c": {"d": 1}},
}
PATHS = "$ a n t z l o l[*] l[*].t l[0].t l[-1] l[9] l[x] o.* * l.*.t {a,n} o.{b,c.d} l[*].{t,u} a.b l[1].v[*] a[0] l.0"


def on_both(scenario):
    ours, theirs = (scenario(lambda name, p=p: import_module(f"{p}.store.{name}")) for p in ("engine", "langgraph"))
    assert ours == theirs


def random_calls(seed, *, nested):
    """LangGraph's SQLite store takes no nested filter."""
    chance = random.Random(seed)

    def labels(least, choices=LABELS):
        return tuple(chance.choices(choices, k=chance.randint(least, 2)))

    for _ in range(60):
        n, word = chance.randrange(5), chance.choice(LABELS)
        value = {"n": n, "word": word, "even": n % 2 == 0, "inner": {"n": n / 2}, "text": str(chance.random())}
        namespace = labels(1)
        yield "put", (namespace, chance.choice("xyz"), value), {}
        yield "get", (namespace, chance.choice("xyz")), {}
        operator = chance.choice(["$eq", "$ne", "$gt", "$gte", "$lt", "$lte"])
        filters = [None, {"word": word}, {"n": {operator: n}, "even": True}, {"n": {"$gt": 0, "$lt": 4}}, {"no": None}]
        filter = chance.choice(filters + [{"inner": {"n": {operator: 1}}}] * nested)
        yield "search", (labels(0),), {"filter": filter, "limit": 100}
        pattern = {"prefix": labels(0, [*LABELS, "*"]), "suffix": labels(0, [*LABELS, "*"])}
        yield "list_namespaces", (), {**pattern, "max_depth": chance.choice([None, 1, 2])}


def plain(result):
    if isinstance(result, list):
        return [plain(each) for each in result]
    if hasattr(result, "key"):
        score = getattr(result, "score", None)
        return result.namespace, result.key, result.value, score and round(score, 4)
    return result


@pytest.mark.parametrize("seed", range(5))
def test_memory_stores_agree_in_order_and_in_scores(seed):
    def scenario(module):
        store = module("memory").InMemoryStore(index={"dims": 8, "embed": DeterministicFakeEmbedding(size=8)})
        results = []
        for name, arguments, options in random_calls(seed, nested=True):
            results.append(getattr(store, name)(*arguments, **options))
            if name == "search":
                results.append(store.search(*arguments, filter=options["filter"], limit=3, offset=1))
                results.append(asyncio.run(store.asearch(*arguments, filter=options["filter"], query="q", limit=4)))
        return plain(results)

    on_both(scenario)


@pytest.mark.parametrize("seed", range(5))
def test_sqlite_stores_find_the_same_items(seed):
    def scenario(module):
        with closing(sqlite3.connect(":memory:", isolation_level=None)) as connection:
            store, results = module("sqlite").SqliteStore(connection), []
            for name, arguments, options in random_calls(seed, nested=False):
                result = plain(getattr(store, name)(*arguments, **options))
                results.append(sorted(result) if isinstance(result, list) else result)
                if name == "get" and result:
                    store.delete(*arguments)
        return results

    on_both(scenario)


@pytest.mark.parametrize("path", PATHS.split())
def test_paths_find_the_same_texts(path):
    on_both(lambda module: (module("base").tokenize_path(path), module("base").get_text_at_path(VALUE, path)))


@pytest.mark.parametrize("namespace", [(), ("a.b",), ("",), (1,), ("langgraph",), ("a", "langgraph")])
def test_the_same_namespaces_are_refused(namespace):
    def scenario(module):
        store, refused = module("memory").InMemoryStore(), []
        for name, more in {"put": ("k", {}), "get": ("k",), "delete": ("k",), "search": ()}.items():
            try:
                getattr(store, name)(namespace, *more)
            except module("base").InvalidNamespaceError:
                refused.append(name)
        return refused

    on_both(scenario)


def test_a_subclass_is_given_the_same_ops():
    def scenario(module):
        ops = []

        class Recorder(module("base").BaseStore):
            supports_ttl = True

            def batch(self, batch):
                ops.extend(map(repr, batch))
                return [None]

            async def abatch(self, batch):
                return self.batch(batch)

        store = Recorder()
        store.ttl_config = {"default_ttl": 3, "refresh_on_read": False}
        for name, arguments, options in [
            ("get", (("a",), 1), {}),
            ("get", (("a",), "k"), {"refresh_ttl": True}),
            ("put", (("a",), "k", {}), {}),
            ("put", (("a",), "k", {}, ["x"]), {"ttl": None}),
            ("delete", (("a",), "k"), {}),
            ("search", (("a",),), {"query": "q", "offset": 2}),
            ("list_namespaces", (), {}),
            ("list_namespaces", (), {"prefix": ("a",), "suffix": ("*",), "limit": 2}),
        ]:
            getattr(store, name)(*arguments, **options)
            asyncio.run(getattr(store, f"a{name}")(*arguments, **options))
        return ops

    on_both(scenario)


def test_items_print_alike():
    fields = {"namespace": ("a",), "key": "k", "value": {}, "created_at": "2020-01-01", "updated_at": "2020-01-02"}
    on_both(lambda module: (repr(module("base").Item(**fields)), repr(module("base").SearchItem(**fields, score=1))))


@pytest.mark.parametrize("package", ["engine", "langgraph"])
def test_a_memory_store_refuses_a_ttl(package):
    with pytest.raises(NotImplementedError, match="TTL is not supported by InMemoryStore"):
        import_module(f"{package}.store.memory").InMemoryStore().put(("a",), "k", {}, ttl=1)
