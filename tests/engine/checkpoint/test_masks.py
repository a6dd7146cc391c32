import json

import pytest

from engine.checkpoint import masks
from engine.checkpoint.differences import difference, patched
from engine.checkpoint.masks import mask_keys_of, masked, unmasked
from engine.checkpoint.sqlite import SqliteSaver
from engine.graph import START, StateGraph
from engine.types import interrupt

KEY, NEXT_KEY = "nk-live-0123456789abcdef", "nk-live-0123456789abcxyz"


@pytest.fixture(autouse=True)
def known_keys(monkeypatch):
    monkeypatch.setattr(masks, "_masks", {})
    monkeypatch.setattr(masks, "_keys", {})
    mask_keys_of([("A_API_KEY", KEY), ("B_API_KEY", NEXT_KEY), ("APP_CREDENTIALS", "keys/service-2024.json")])


@pytest.mark.parametrize("text", [KEY, f'"{KEY}"', f"\\{KEY}\n{NEXT_KEY}", f"钥匙{KEY}{KEY}\0"])
def test_a_mask_is_as_long_as_its_key_and_reads_back(text):
    stored = masked(json.dumps({text: [text]}))
    assert "0123456789" not in stored
    assert len(next(iter(json.loads(stored)))) == len(text)
    assert json.loads(unmasked(stored)) == {text: [text]}


@pytest.mark.parametrize("text", [f"\n{KEY[1:]}", "keys/service-2024.json"])
def test_other_text_is_left_alone(text):
    assert masked(json.dumps(text)) == json.dumps(text)


def test_a_patch_holds_a_key_whole_or_not_at_all():
    old, new = (f"{'The request was refused. ' * 4}{key}{' Try again later.' * 4}" for key in (KEY, NEXT_KEY))
    patch = difference(old, new)
    assert patch[0] == "~" and NEXT_KEY in patch[3]
    assert patched(old, patch) == new


def test_a_saver_that_a_node_opens_itself_stays_readable_without_the_key(tmp_path, monkeypatch):
    builder = StateGraph(dict).add_node("ask", lambda state: interrupt(KEY)).add_edge(START, "ask")
    thread, file = {"configurable": {"thread_id": "t"}}, str(tmp_path / "own.db")
    with SqliteSaver.from_conn_string(file) as saver:
        builder.compile(saver).invoke({"key": KEY}, thread)
    monkeypatch.setattr(masks, "_keys", {})
    with SqliteSaver.from_conn_string(file) as saver:
        state = builder.compile(saver).get_state(thread)
    assert (state.values, state.interrupts[0].value) == ({"key": KEY}, KEY)
