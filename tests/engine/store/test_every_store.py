from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from enum import IntEnum, StrEnum

import numpy
import pytest

from engine.store import vectors
from engine.store.base import GetOp, InvalidNamespaceError, ListNamespacesOp, PutOp, SearchOp

ODD = ["%", "a%", "a_", "ab", "AB", 'a"', 'a","b', "a'", "a\\", "a,", "a#", "a b", "记忆", "记", "a\0b", "🙂"]


@dataclass
class Note:
    tags: list


class Mood(StrEnum):
    GLAD = "glad"


class Level(IntEnum):
    HIGH = 3


def count_letters(texts):
    return [[text.count(letter) for letter in "abc"] for text in texts]


def keys(items):
    return sorted(item.key for item in items)


def test_values_come_back_as_they_were(store):
    value = {"day": date(2020, 1, 2), "pair": (1, 2), "note": Note(["x"]), "$": {1: b"\0"}, "text": "\ud800\0记"}
    store.put(("a",), "k", value)
    assert store.get(("a",), "k").value == store.search(("a",))[0].value == value


def test_a_value_need_not_be_a_dict(make_store):
    store = make_store(index={"dims": 3, "embed": count_letters})
    values = {"text": "abba", "empty": "", "list": ["ab", "cc"], "number": 0, "dict": {"n": 1, "s": "abba"}}
    for key, value in values.items():
        store.put(("a",), key, value)
    assert {item.key: item.value for item in store.search(("a",))} == values
    assert keys(store.search(("a",), filter={"n": 1})) == keys(store.search(("a",), filter={"s": "abba"})) == ["dict"]
    assert keys(store.search(("a",), query="c", limit=1)) == ["list"]


def test_only_put_changes_a_stored_value(store):
    value = {"list": [{"n": 1}], "note": Note(["x"])}
    store.put(("a",), "k", value)
    for held in (value, store.get(("a",), "k").value, store.search(("a",))[0].value):
        held["list"][0]["n"] = 2
        held["note"].tags.clear()
    assert store.get(("a",), "k").value == {"list": [{"n": 1}], "note": Note(["x"])}


def test_a_filter_finds_each_item_once_however_many_it_passes_over(store):
    store.batch([PutOp(("notes",), str(number), {"tags": [number % 150]}) for number in range(600)])
    found = store.search(("notes",), filter={"tags": [7]}, limit=5)
    assert sorted(int(item.key) for item in found) == [7, 157, 307, 457]


def test_an_update_keeps_the_time_of_creation(store):
    store.put(("a",), "k", {"n": 1})
    first = store.get(("a",), "k")
    store.put(("a",), "k", {"n": 2})
    second = store.get(("a",), "k")
    assert (second.value, second.created_at) == ({"n": 2}, first.created_at)
    assert second.updated_at >= first.updated_at
    assert second.updated_at.tzinfo


def test_odd_labels_and_keys_stay_exact(store):
    for label in ODD:
        store.put((label, "inner"), f"{label}.key", {"text": label})
    for label in ODD:
        assert store.get((label, "inner"), f"{label}.key").namespace == (label, "inner")
        assert keys(store.search((label,))) == keys(store.search((), filter={"text": label})) == [f"{label}.key"]
        assert store.list_namespaces(prefix=(label,)) == [(label, "inner")]
    assert store.list_namespaces(max_depth=1) == [(label,) for label in sorted(ODD)]


def test_a_dotted_label_is_refused_by_put_and_exact_in_a_batch(store):
    with pytest.raises(InvalidNamespaceError, match=r"'a\.b'"):
        store.put(("a.b",), "k", {})
    store.batch([PutOp(("a.b",), "k", {"n": 1}), PutOp(("a", "b"), "k", {"n": 2})])
    dotted, nested = store.batch([GetOp(("a.b",), "k"), SearchOp(("a",))])
    assert (dotted.value, [item.value for item in nested]) == ({"n": 1}, [{"n": 2}])


def test_a_namespace_goes_with_its_last_item(store):
    store.put(("a", "b"), "k", {})
    store.put(("a",), "k", {})
    store.delete(("a", "b"), "k")
    store.delete(("never",), "k")
    assert store.get(("a", "b"), "k") is store.get(("unknown",), "k") is None
    assert store.list_namespaces() == [("a",)]


def test_a_batch_reads_what_was_there_before_it_and_its_last_put_wins(store):
    ops = [PutOp(("a",), "k", {"n": 1}), GetOp(("a",), "k"), ListNamespacesOp(), PutOp(("a",), "k", {"n": 2})]
    assert store.batch(iter(ops)) == [None, None, [], None]
    assert store.get(("a",), "k").value == {"n": 2}


def test_a_batch_with_a_bad_value_writes_nothing(store):
    with pytest.raises(TypeError):
        store.batch([PutOp(("a",), "good", {}), PutOp(("a",), "bad", object())])
    assert store.search(()) == []


@pytest.mark.parametrize("options", [{}, {"filter": {"odd": True}}, {"query": "a"}])
@pytest.mark.parametrize("namespaces", [1, 3, 40])
def test_pages_make_up_the_whole(make_store, options, namespaces):
    store = make_store(index={"embed": count_letters, "fields": ["text"]})
    for n in range(600):
        store.put(
            ("a", str(n % namespaces)), str(n), {"odd": n % 2 == 1, "text": "ab" * (n % 4) + "c" if n % 5 else None}
        )
    whole = store.search(("a",), limit=1000, **options)
    assert len(whole) == (300 if "filter" in options else 600)
    assert [item for at in range(0, 700, 70) for item in store.search(("a",), limit=70, offset=at, **options)] == whole


@pytest.mark.parametrize(
    ("filter", "found"),
    [
        ({"n": {"$gt": 1}}, ["b", "c"]),
        ({"n": {"$lte": 0.1 + 0.2}}, ["a"]),
        ({"n": 0.1 + 0.2}, ["a"]),
        ({"n": 3}, ["c"]),
        ({"n": {"$ne": 3}}, ["a", "b", "d"]),
        ({"mood": "glad"}, ["a", "b"]),
        ({"mood": {"$gt": "h"}}, ["c"]),
        ({"day": {"$lt": date(2021, 1, 1)}}, ["a"]),
        ({"inner.x": 1}, ["a", "d"]),
        ({"inner": {"x": 1}}, ["a"]),
        ({"名 字": 1}, ["b"]),
    ],
)
def test_filters_pass_over_values_that_do_not_fit(store, filter, found):
    store.put(("f",), "a", {"n": 0.1 + 0.2, "mood": "glad", "day": date(2020, 1, 1), "inner": {"x": 1, "y": 2}})
    store.put(("f",), "b", {"n": Decimal("2.5"), "mood": Mood.GLAD, "day": 7, "inner": "text", "名 字": 1})
    store.put(("f",), "c", {"n": Level.HIGH, "mood": "sad", "other": "glad", "$": 0})
    store.put(("f",), "d", {"inner.x": 1})
    assert keys(store.search(("f",), filter=filter)) == found


@pytest.mark.parametrize(
    ("options", "named"),
    [({"filter": {"n": {"$in": [1]}}}, r"\$in"), ({"filter": {"$or": []}}, r"\$or"), ({"limit": -1}, "negative")],
)
def test_a_search_that_cannot_be_done_says_why(store, options, named):
    with pytest.raises(ValueError, match=named):
        store.search(("a",), **options)


@pytest.mark.parametrize("with_numpy", [True, False])
def test_an_item_scores_as_its_nearest_text(make_store, monkeypatch, with_numpy):
    monkeypatch.setattr(vectors, "find_spec", lambda name: with_numpy)
    store = make_store(index={"embed": lambda texts: numpy.array(count_letters(texts)), "fields": ["texts[*]"]})
    for key, texts in {"none": [], "zero": ["z"], "near": ["c", "ab", "ab"], "same": ["aa"]}.items():
        store.put(("a",), key, {"texts": texts})
    found = [(item.key, item.score) for item in store.search(("a",), query="a")]
    assert found == [("same", 1), ("near", pytest.approx(0.5**0.5)), ("zero", 0), ("none", None)]


def test_an_item_loses_the_vectors_of_its_old_value(make_store):
    store = make_store(index={"embed": count_letters, "fields": ["text"]})
    store.put(("a",), "k", {"text": "a"})
    store.put(("a",), "k", {"text": "b"}, index=False)
    assert store.search(("a",), query="a")[0].score is None


def test_a_failed_embedding_leaves_the_old_item(make_store):
    store = make_store(index={"embed": lambda texts: [[1.0]] if texts == ["old"] else [], "fields": ["text"]})
    store.put(("a",), "k", {"text": "old"})
    with pytest.raises(ValueError, match="0 vectors for 1 texts"):
        store.put(("a",), "k", {"text": "new"})
    assert store.get(("a",), "k").value == {"text": "old"}


def test_vectors_of_another_model_are_named(make_store):
    store = make_store(index={"embed": lambda texts: [[1.0] * len(text) for text in texts], "fields": ["text"]})
    store.put(("a",), "k", {"text": "four"})
    with pytest.raises(ValueError, match=r"2 dimensions.*has 4"):
        store.search(("a",), query="to")


def test_an_async_embedding_function_serves_the_async_methods(make_store, kind):
    async def embed(texts):
        return count_letters(texts)

    store = make_store(index={"embed": embed, "fields": ["text"]})
    if "async" in kind:
        store.put(("a",), "k", {"text": "a"})
        assert store.search(("a",), query="a")[0].score == 1
    else:
        with pytest.raises(ValueError, match="aput"):
            store.put(("a",), "k", {"text": "a"})
