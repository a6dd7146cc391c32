from dataclasses import dataclass
from enum import Enum

import numpy
import pytest
from hypothesis import given
from hypothesis import strategies as st
from langchain_core.messages import AIMessage, HumanMessage, RemoveMessage, ToolMessage
from pydantic import SecretStr

from engine.checkpoint.encoder import encode
from studio.values.preview import preview


@dataclass
class Order:
    id: int
    customer: str


class Mood(Enum):
    CALM = 1


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("two\nlines", '"two lines"'),
        ([140.0, True, None], "[140.0, True, None]"),
        (list(range(100)), "[0, 1, 2, 3, 4, 5, 6, 7, …]"),
        (Order(1182, "Ada Lovelace"), "Order(id=1182, …)"),
        (Mood.CALM, "Mood.CALM"),
        ({1: (2, 3)}, "{1: (2, 3)}"),
        (set(), "set()"),
        (b"four", "4 bytes"),
        (2**70, str(2**70)),
        (SecretStr("key"), "**********"),
        (numpy.float64(0.25), "0.25"),
        (numpy.zeros((30, 4)), "array(30×4, <f8)"),
        (AIMessage("", tool_calls=[{"name": "find_order", "args": {"id": 1182}, "id": "c"}]), "calls find_order(1182)"),
        (ToolMessage('{"total": 140.0}', tool_call_id="c"), "{total: 140.0}"),
        (HumanMessage([{"type": "text", "text": "See"}, {"type": "image", "url": "x"}]), "See [image]"),
        (RemoveMessage(id="a"), 'removes "a"'),
        ({"role": "user", "content": "Hello"}, "Hello"),
    ],
)
def test_previews(value, expected):
    assert preview(encode(value), 28) == expected


def test_an_unknown_tag_shows_its_name_and_payload():
    assert preview({"$": "point", "v": {"x": 1}}, 40) == "point({x: 1})"


def test_only_the_start_of_a_long_list_is_read():
    class Unreadable:
        def __repr__(self):
            raise AssertionError

    assert preview([0] * 50 + [Unreadable()], 20).endswith(", …]")


def test_depth_is_bounded_by_the_limit():
    tree = []
    for _ in range(5000):
        tree = [tree]
    assert len(preview(tree, 80)) <= 80


values = st.recursive(
    st.none() | st.integers() | st.floats() | st.text() | st.binary(),
    lambda parts: st.lists(parts) | st.tuples(parts) | st.dictionaries(st.text() | st.integers(), parts),
    max_leaves=12,
)


@given(values, st.integers(0, 60))
def test_a_preview_is_one_line_within_the_limit(value, limit):
    text = preview(encode(value), limit)
    assert len(text) <= limit
    assert len(text.splitlines()) <= 1
