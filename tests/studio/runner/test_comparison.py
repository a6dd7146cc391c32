from uuid import uuid4

import pytest

from studio.runner.why.comparison import Difference, differences, excerpts


def message(content="", **fields):
    return {"$": "message", "v": {"type": "ai", "content": content, "id": f"run-{id(fields)}", **fields}}


def places(left, right):
    return [each.place for each in differences(left, right)]


def test_generated_ids_and_token_counts_are_not_differences():
    left, right = (
        {
            "messages": [message(tool_calls=[{"id": call, "args": {}}]), message(tool_call_id=call)],
            "reply": message(usage_metadata={"input_tokens": len(call)}, response_metadata={"id": call}),
            "ticket": f"ticket {uuid4()}",
            "key": {"$": "uuid", "v": str(uuid4())},
        }
        for call in ("call_a", "call_bb")
    )
    assert places(left, right) == []


def test_an_id_in_the_users_own_data_is_a_difference():
    left, right = ({"order": {"id": n}, "said": [message(tool_calls=[{"args": {"id": n}}])]} for n in (1, 2))
    assert places(left, right) == ["order.id", "said[0].tool_calls[0].args.id"]


@pytest.mark.parametrize(("left", "right"), [(1, True), (1, 1.0), ([], {"$": "tuple", "v": []}), (None, {})])
def test_values_of_other_types_differ(left, right):
    assert places({"key": left}, {"key": right}) == ["key"]


def test_what_one_side_lacks_is_shown_as_absent():
    assert [excerpts(each, 20) for each in differences([1], [1, 2])] == [["absent", "2"]]


def test_long_texts_are_shown_where_they_part():
    left, right = excerpts(Difference((), "word " * 99 + "yes", "word " * 99 + "no"), 20)
    assert left.endswith('yes"') and right.endswith('no"')
