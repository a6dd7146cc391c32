from studio.values.conversation import passages
from studio.values.messages import find_messages

HELLO = {"role": "user", "content": "Hello"}


def read(*messages):
    return [(each.heading, each.text) for each in passages(messages, range(len(messages)))]


def calls(*identifiers):
    made = [{"id": each, "function": {"name": "look", "arguments": f'{{"at": "{each}"}}'}} for each in identifiers]
    return {"role": "assistant", "content": None, "tool_calls": made}


def result(identifier, text):
    return {"role": "tool", "tool_call_id": identifier, "content": text}


def test_the_usual_key_is_preferred():
    assert find_messages({"history": [HELLO, HELLO], "messages": [HELLO]}) == [HELLO]
    assert find_messages({"messages": [], "history": [HELLO]}) == [HELLO]
    assert find_messages({"messages": []}) == []
    assert find_messages({"messages": 3, "documents": [{"content": "x"}]}) is None


def test_results_join_their_calls_in_any_order():
    assert read(calls("a", "b"), result("b", "B"), result("a", "A")) == [('look(at="a")', "A"), ('look(at="b")', "B")]


def test_a_reused_call_id_does_not_take_a_later_result():
    assert read(calls("a"), calls("a"), result("a", "A")) == [('look(at="a")', ""), ('look(at="a")', "A")]


def test_strays_are_still_shown():
    chunk = {"$": "message", "v": {"type": "AIMessageChunk", "content": "Hi", "name": "bot"}}
    assert read(result("x", "X"), "bare", chunk) == [("tool returned", "X"), ("VALUE", "bare"), ("AI · bot", "Hi")]


def test_anthropics_own_blocks():
    said = [
        {"type": "thinking", "thinking": "Hm."},
        {"type": "tool_use", "id": "a", "name": "look", "input": {"at": 1}},
    ]
    answer = [{"type": "tool_result", "tool_use_id": "a", "content": [{"type": "text", "text": "A"}], "is_error": True}]
    thought, call = passages([{"role": "assistant", "content": said}, {"role": "user", "content": answer}], range(2))
    assert [(part.kind, part.text) for part in thought.parts] == [("reasoning", "Hm.")]
    assert (call.heading, call.text, call.failed) == ("look(at=1)", "A", True)


def test_a_call_whose_arguments_do_not_parse_is_shown_as_failed():
    bad = {"type": "ai", "content": "", "invalid_tool_calls": [{"name": "look", "args": "{at", "error": "No JSON"}]}
    assert read(bad) == [("look({at)", "No JSON")]
