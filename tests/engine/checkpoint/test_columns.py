"""Many values that are alike are encoded, watched and written together, with the same result as one by one."""

import copy
import json
import zlib
from collections import OrderedDict
from enum import StrEnum
from random import Random

import pytest

from engine.checkpoint.columns import MANY, with_columns, without_columns
from engine.checkpoint.differences import difference, patched
from engine.checkpoint.encoder import encode
from engine.checkpoint.quotes import QuotingEncoder, unquoted
from engine.checkpoint.records import Checkpoint
from engine.checkpoint.rows import checkpoint_text, pack, read_link, read_row, unpack
from engine.checkpoint.shadow import Shadow
from engine.checkpoint.size import TooLarge
from engine.checkpoint.walk import DEEPEST_NESTING
from engine.errors import UnstorableValueError
from tests.engine.checkpoint.samples import Cell, Closed, Open, Plain
from tests.engine.checkpoint.test_differences import LOOKALIKES, Editor, exactly


class Letter(StrEnum):
    A = "a"


ODD = [*LOOKALIKES, float("nan"), float("-inf"), 2**63, Letter.A, (1,), b"a", [], {}, {"$": 1}, {Letter.A: 1}, {1: 1}]
ODD += [OrderedDict(a=1), {"b": 1, "a": 1}, {"a": 1, "b": 1, "c": 1}]


def maker(random, depth=3):
    """Makes values of one random shape. In some shapes, a few parts are odd ones out."""
    shapes = [
        random.random,
        lambda: random.choice([0.0, -0.0, 5e-324, 1e308]),
        lambda: random.randrange(3),
        lambda: random.choice(["a", "é\ud800", None, True]),
    ]
    if depth:
        one, other = maker(random, depth - 1), maker(random, depth - 1)
        shapes = [
            random.choice(shapes),
            *[lambda: {"a": one(), "b": other()}, lambda: [one() for _ in range(random.randrange(3))]] * 2,
            *(lambda: Plain(one(), other()), lambda: Cell(one()), lambda: Open(known=one())),
            lambda: Closed(one=one(), other=other()) if random.random() < 0.8 else Closed(one=one()),
        ]
    usual, oddity = random.choice(shapes), random.choice([0, 0, 0.03])
    return lambda: copy.deepcopy(random.choice(ODD)) if random.random() < oddity else usual()


def through_a_row(patch):
    body = pack(checkpoint_text(Checkpoint("id", None, 0, "loop", ()), patch))
    change = read_row("", "id", None, body).change
    assert exactly(read_link(None, body)[1]) == exactly(change)
    return change


@pytest.mark.parametrize("seed", range(36))
def test_alike_values_are_followed_exactly_through_edits_in_place(seed):
    random, editor, shadow = Random(seed), Editor(seed), Shadow(describes=seed % 3 == 0)
    make, old, value = maker(random), None, []
    for step in range(12):
        if step % 4 == 0:
            value = [*value[: random.choice([0, 5, 99])], *(make() for _ in range(MANY + 2))]
        else:
            editor.edit(value)
        held = dict(zip(map(str, range(999)), [*value, *[0] * 20], strict=False)) if seed % 2 else value
        new = shadow.follow(held)
        trees = list(new.values())[:-20] if seed % 2 else new
        before = exactly(patch := shadow.change(old, new))
        assert exactly(trees) == exactly(list(map(encode, value))) == exactly(encode(value))
        assert exactly(new) == exactly(encode(held))
        assert exactly(through_a_row(patch)) == before == exactly(patch)
        assert exactly(patched(old, patch)) == exactly(new)
        assert not shadow.was_edited()
        old = new


@pytest.mark.parametrize("odd", ODD, ids=repr)
def test_one_odd_value_among_alike_ones_is_kept_as_it_is(odd):
    for usual in (0.5, 1, "a", [1], {"a": 1}, {"a": 1, "b": 1}):
        for value in ([usual] * MANY + [odd], [odd] + [usual] * MANY, [odd] * MANY):
            expected = exactly(list(map(encode, value)))
            assert exactly(through_a_row(["=", encode(list(map(copy.copy, value)))])[1]) == expected


def test_a_list_of_more_than_one_block_is_watched_throughout():
    value, shadow = [{"a": [place], "b": 0} for place in range(3000)], Shadow(describes=False)
    old = shadow.follow(value)
    for place in (0, 1500, 2999):
        value[place]["b"] = False
        assert shadow.was_edited()
        new = shadow.follow(value)
        assert exactly(patched(old, patch := shadow.change(old, new))) == exactly(value)
        assert len(exactly(patch)) < 100
        old = new


def test_alike_models_are_watched_beyond_their_fields():
    swap, mark = lambda model: setattr(model, "__dict__", {"one": 2}), lambda model: setattr(model, "other", None)
    for edit in (swap, mark):
        value, shadow = [Closed(one=1) for _ in range(MANY)], Shadow(describes=False)
        old = shadow.follow(value)
        edit(value[3])
        assert old != shadow.follow(value) == list(map(encode, value))


def test_alike_values_keep_to_the_limits():
    circle, loop, huge = [], {}, [0]
    circle += [circle] * 1000
    loop.update(a=loop, b=loop)
    for _ in range(20):
        huge = [{"a": huge, "b": huge}] * MANY
    for value in (circle, [loop] * MANY):
        with pytest.raises(UnstorableValueError, match="holds itself"):
            Shadow(describes=False).follow(value)
    assert Shadow(describes=True).follow([1, *[loop] * MANY])[:2] == [1, encode(loop, describes=True)]
    with pytest.raises(TooLarge):
        Shadow(describes=True).follow(huge)
    deepest = {}
    for _ in range(DEEPEST_NESTING):
        deepest = {"a": deepest}
    assert Shadow(describes=False).follow([deepest] * MANY) == [encode(deepest)] * MANY
    with pytest.raises(UnstorableValueError, match="levels deep"):
        Shadow(describes=False).follow([{"a": deepest}] * MANY)


def test_floats_and_records_are_written_as_columns_and_text_stays_text():
    records = [{"title": f"Item {place}", "vector": [place / 7] * 3} for place in range(MANY)]
    [_, rest, (path, column)] = with_columns(["[", ["k", 0, 1], ["a", *records]])
    assert (rest, path) == (["[", ["k", 0, 1], ["a"]], (2,))
    assert column["fields"]["title"][-1] == "Item 15"
    assert type(column["fields"]["vector"]["of"]) is str


@pytest.mark.parametrize(
    "column", ["AAAA", {"fields": {"a": [1], "b": []}}, {"lengths": [2], "of": [1]}, {"lengths": [-1], "of": []}]
)
def test_a_damaged_column_is_refused(column):
    with pytest.raises(ValueError, match=r"column|zip|islice"):
        without_columns(["#", ["=", []], [[1], column]])


def test_a_list_is_stored_whole_only_if_little_of_it_is_old():
    random = Random(0)
    old, new = ([{"score": random.random()} for _ in range(50)] for _ in range(2))
    assert difference(old, new) == ["=", new]
    assert len(exactly(difference(old, copy.deepcopy(old[::-1][:1] + old[1:])))) < 100
    heavy = [{**each, "text": str(place) * 200} for place, each in enumerate(old)]
    assert len(exactly(difference(heavy, [{**each, "score": 0} for each in heavy]))) < len(exactly(heavy)) / 4


def test_many_records_that_are_sent_still_quote_the_state():
    log, shadow = ["a" * 300], Shadow(describes=False)
    shadow.follow(log)
    for make in (lambda: {"log": log}, lambda: [{"log": log}], lambda: Closed(one=log)):
        sent = [make() for _ in range(MANY)]
        stored = QuotingEncoder({"log": shadow}, describes=False).encode(sent)
        assert "aaa" not in exactly(stored)
        assert unquoted(stored, {"log": log}) == encode(sent)


def test_a_large_row_is_deflated_only_if_it_repeats_itself():
    repetitive = json.dumps([["a", "b"]] * 1000)
    varied = json.dumps(["".join(Random(0).choices("abcdefghijklmnopqrstuvwxyz ", k=10_000))])
    assert pack(varied) == varied.encode()
    assert len(pack(repetitive)) < 500
    assert unpack(pack(repetitive)) == repetitive


def test_a_row_that_inflates_too_far_or_is_cut_short_is_refused():
    largest = json.dumps(["a" * 199_995])
    assert len(pack(largest)) < 2000
    assert unpack(pack(largest)) == largest
    for body in (zlib.compress(b"[" * 1_000_000), pack(largest)[:-5]):
        with pytest.raises(zlib.error):
            unpack(body)
