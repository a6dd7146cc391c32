import pytest
from hypothesis import given
from hypothesis import strategies as st

from studio.values.changes import Mark, align, mark
from studio.values.tags import MISSING


def marks(old, new):
    return [(key, mark(before, after).name) for key, before, after in align(old, new)]


def message(identifier, text=""):
    return {"$": "message", "v": {"type": "ai", "content": text, "id": identifier}}


@pytest.mark.parametrize(("old", "new"), [(1, True), (1, 1.0), ([{"a": 0}], [{"a": False}]), (None, 0)])
def test_values_that_python_calls_equal_can_differ(old, new):
    assert mark(old, new) is Mark.CHANGED


def test_fields_are_paired_by_name():
    assert marks({"gone": 1, "a": [1], "b": 1}, {"a": [1], "b": 2, "new": None}) == [
        ("a", "SAME"),
        ("b", "CHANGED"),
        ("new", "ADDED"),
        ("gone", "REMOVED"),
    ]


def test_an_insertion_leaves_later_items_unmarked():
    assert marks([1, 2], [0, 1, 2]) == [(0, "ADDED"), (1, "SAME"), (2, "SAME")]


def test_a_trimmed_conversation_is_matched_by_id():
    old, new = [message("a"), message("b"), message("c")], [message("b"), message("c", "edited"), message("d")]
    assert marks(old, new) == [(0, "REMOVED"), (0, "SAME"), (1, "CHANGED"), (2, "ADDED")]


items = st.lists(st.integers(0, 3) | st.builds(message, st.sampled_from("abcde")), max_size=6)


@given(items, items)
def test_alignment_accounts_for_every_item_once(old, new):
    entries = align(old, new)
    assert [(key, after) for key, _, after in entries if after is not MISSING] == list(enumerate(new))
    assert sorted(repr(before) for _, before, _ in entries if before is not MISSING) == sorted(map(repr, old))


@given(items, items, st.integers(0, 12), st.integers(0, 12))
def test_a_run_of_entries_is_that_part_of_them_all(old, added, start, stop):
    entries = align(old, old + added)
    assert list(entries.between(start, stop)) == list(entries)[start:stop]
    assert len(entries) == len(old + added)


@given(items, items, st.integers(0, 6))
def test_entries_sum_up_as_their_marks_do(old, new, start):
    entries = align(old, new).between(start, 12)
    marks = [each for _, before, after in entries if (each := mark(before, after)) is not Mark.SAME]
    is_change = len(set(marks)) > 1 or Mark.CHANGED in marks
    assert entries.summed_up() == ((Mark.CHANGED, 0) if is_change else (marks[0] if marks else Mark.SAME, len(marks)))
