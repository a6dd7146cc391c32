import json

import numpy
import pytest
from langchain_core.messages import AIMessage
from pydantic import SecretStr

from engine.checkpoint.encoder import encode
from studio.values.plain import plain


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ({"a": (1, {2}), "b": None}, {"a": [1, [2]], "b": None}),
        ({1: "number", "1": "text", (1, 2): True}, {"1": "number", "1'": "text", "[1, 2]": True}),
        ({"$": "tuple", "v": [1]}, {"$": "tuple", "v": [1]}),
        (float("nan"), "nan"),
        (2**70, 2**70),
        (b"hi", "aGk="),
        (SecretStr("key"), "**********"),
        (numpy.float32(0.5), 0.5),
        (numpy.array([[1, 2], [3, 4]], dtype=">i2"), [[1, 2], [3, 4]]),
        (numpy.array([1.0, numpy.inf]), [1.0, "inf"]),
        (AIMessage("Hello", id="a"), {"type": "ai", "content": "Hello", "id": "a"}),
    ],
)
def test_stored_values_become_ordinary_json(value, expected):
    assert json.dumps(plain(encode(value)), allow_nan=False) == json.dumps(expected)


def test_objects_and_unknown_tags_give_their_payload():
    order = {"$": "dataclass", "class": "shop:Order", "v": {"due": {"$": "moon_phase", "v": "full"}}}
    assert plain(order) == {"due": "full"}


def test_a_message_always_has_type_and_content():
    assert plain({"$": "message", "v": {"type": "remove", "id": "a"}}) == {"type": "remove", "content": "", "id": "a"}


def test_a_number_too_long_to_print_stays_in_hex():
    assert json.dumps(plain(encode(16**5000))) == f'"0x1{"0" * 5000}"'
