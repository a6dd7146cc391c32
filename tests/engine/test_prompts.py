"""A prompt's earlier messages are not looked at afresh in each call, and yet no change to them is missed."""

import pytest
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage

from engine.checkpoint.call_records import Request
from engine.worker import secrets
from engine.worker.calls.matching import is_comparable, key_of
from engine.worker.calls.prompts import stored_prompt


def chat(first="a", second="b", answered=None):
    calls = [{"name": "add", "args": {"x": 1}, "id": id} for id in (first, second)]
    results = [ToolMessage("2", tool_call_id=id) for id in answered or (first, second)]
    return [HumanMessage("Add"), AIMessage("", tool_calls=calls), *results, AIMessage("Done", id=first)]


def request(messages):
    return Request("chat", "small", stored_prompt(messages))


def test_chats_that_take_turns_keep_the_trees_of_their_earlier_messages():
    chats = [chat(), chat()]
    before = [stored_prompt([SystemMessage("At one"), *each]) for each in chats]
    after = [stored_prompt([SystemMessage("At two"), *each, HumanMessage("More")]) for each in chats]
    for old, new in zip(before, after, strict=True):
        assert [was is now for was, now in zip(old, new, strict=False)] == [False, True, True, True, True, True]


@pytest.mark.parametrize(
    "edit",
    [
        lambda messages: setattr(messages[0], "content", "Subtract"),
        lambda messages: messages[0].additional_kwargs.update(cache=True),
        lambda messages: messages[1].tool_calls[0]["args"].update(x=True),
        lambda messages: messages.reverse(),
        lambda messages: messages.pop(),
    ],
)
def test_an_edit_in_place_gives_the_key_that_a_new_prompt_would_have(edit):
    seen, fresh = chat(), chat()
    before = key_of(request(seen))
    edit(seen)
    edit(fresh)
    assert before != key_of(request(seen)) == key_of(request(fresh))


def test_ids_count_only_for_which_result_answers_which_call():
    keys = [key_of(request(each)) for each in (chat(), chat("x", "y"), chat(answered="ba"), chat(answered="ac"))]
    assert keys[0] == keys[1]
    assert len(set(keys)) == 3


def test_a_secret_is_hidden_in_a_message_that_was_seen_before_it_was_known(monkeypatch, request):
    monkeypatch.setattr(secrets, "_registered", secrets.OrderedDict())
    request.addfinalizer(secrets.rescan_secrets)
    messages = [HumanMessage("Use open-sesame-12345")]
    stored_prompt(messages)
    secrets.register_secret("TOKEN", "open-sesame-12345")
    assert stored_prompt(messages)[0]["v"]["content"] == "Use [TOKEN]"


@pytest.mark.parametrize("part", [object, lambda: "x" * 65_000_000], ids=["unstorable", "too large"])
def test_a_prompt_that_cannot_be_stored_has_a_key_but_matches_nothing(part):
    odd = request([*chat(), HumanMessage("Look", additional_kwargs={"at": part()})])
    assert key_of(odd) != key_of(request(chat()))
    assert (is_comparable(odd), is_comparable(request(chat()))) == (False, True)
