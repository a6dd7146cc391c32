import pytest

from engine.checkpoint.records import Question
from studio.values.checking import first_fault
from studio.values.questions import read_question
from studio.values.tags import MISSING

YES_NO = {"Yes": True, "No": False}


@pytest.mark.parametrize(
    ("value", "buttons", "draft"),
    [
        ("Do you approve?", YES_NO, MISSING),
        ("Go on? (y/n)", {"Yes": "y", "No": "n"}, MISSING),
        ("Answer 'yes' or 'no'", {"Yes": "yes", "No": "no"}, MISSING),
        ("What is your name?", {}, MISSING),
        ({"question": "Which city?", "hint": "A capital"}, {}, MISSING),
        ({"question": "Approve this?", "path": "/tmp"}, YES_NO, MISSING),
        ({"question": "Send it?", "approved": False}, YES_NO, MISSING),
        ({"question": "Size?", "options": ["S", "M"]}, {"S": "S", "M": "M"}, MISSING),
        ({"question": "Refund 5?", "amount": 5}, {"No": False}, {"amount": 5}),
        ({"action": "delete"}, {"No": False}, {"action": "delete"}),
    ],
)
def test_a_guess_always_leaves_a_way_to_refuse(value, buttons, draft):
    asked = read_question(Question("id", value))
    assert (dict(asked.buttons), asked.draft) == (buttons, draft)


@pytest.mark.parametrize(
    ("answer", "fault"),
    [
        ({"age": 3, "tags": ["a"]}, "None"),
        ({}, "age: This is required."),
        ({"age": True}, "age: This must be a whole number."),
        ({"age": -1}, "age: This must be at least 0."),
        ({"age": 1, "tags": ["b"]}, 'tags.0: This must be one of "a".'),
    ],
)
def test_an_answer_is_checked_against_a_json_schema(answer, fault):
    fields = {"age": {"type": "integer", "minimum": 0}, "tags": {"type": "array", "items": {"enum": ["a"]}}}
    assert str(first_fault(answer, {"type": "object", "required": ["age"], "properties": fields})) == fault
