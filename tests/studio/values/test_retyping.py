import json

import pytest

from engine.checkpoint.encoder import encode
from studio.values.plain import plain
from studio.values.retyping import inserted, replaced, retyped, value_at
from studio.values.tags import MISSING

LINE = {"$": "dataclass", "class": "m:Line", "v": {"name": "cup", "due": {"$": "date", "v": "2027-01-01"}}}
HI = {"$": "message", "v": {"type": "ai", "content": "Hi"}}


def test_what_is_left_alone_is_the_same_tree_wherever_it_moves():
    old = [LINE, HI, encode({1: (2, b"x"), "1": float("nan")}), {"$": "secret", "v": "hunter2"}]
    shown = json.loads(json.dumps(plain(old)))
    assert "hunter2" not in str(shown) and "$" not in str(shown)
    assert all(new is tree for new, tree in zip(retyped(shown[::-1], old), old[::-1], strict=True))


def test_a_changed_item_keeps_its_types_when_an_earlier_one_stays():
    (_, line) = retyped([plain(HI), {"name": "mug", "due": "2027-02-02"}], [HI, LINE])
    assert line == LINE | {"v": {"name": "mug", "due": {"$": "date", "v": "2027-02-02"}}}


def test_a_new_item_takes_after_its_neighbour():
    assert retyped([plain(HI), {"role": "user", "content": "Yo"}], [HI])[1] == HI | {
        "v": {"type": "human", "content": "Yo"}
    }
    assert retyped([plain(LINE), {"other": 1}], [LINE])[1] == {"other": 1}


def test_typed_json_cannot_pass_for_a_tag():
    typed = {"$": "path", "v": "x"}
    assert retyped(typed, MISSING) == encode(typed)


@pytest.mark.parametrize("path", [("a", 0, "due"), ("b", "1", 0)])
def test_a_part_is_replaced_inside_its_tags(path):
    state = {"a": [LINE], "b": encode({1: (2,)})}
    assert replaced(state, path, value_at(state, path)) == state
    assert value_at(replaced(state, path, 7), path) == 7


def test_items_are_added_and_taken_out():
    state = {"a": encode((1, 3))}
    assert inserted(state, ("a", 1), 2) == {"a": encode((1, 2, 3))}
    assert replaced(state, ("a", 0), MISSING) == {"a": encode((3,))}
