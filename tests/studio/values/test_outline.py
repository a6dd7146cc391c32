import pytest

from studio.values.changes import Mark
from studio.values.outline import Filter, FoldRow, outline


def leaves(row):
    assert len(row.children) <= 51
    for child in row.children:
        yield from leaves(child) if isinstance(child, FoldRow) else [child]


@pytest.mark.parametrize("count", [0, 50, 51, 526, 12_345])
def test_folds_hold_every_item_in_order(count):
    root = outline({"list": list(range(count)), "dict": {f"k{n}": n for n in range(count)}}, None, Filter())
    for row in root.children:
        assert [leaf.value for leaf in leaves(row)] == list(range(count))


def test_rows_and_folds_are_found_by_path():
    root = outline({"list": list(range(12_345))}, None, Filter())
    row = root.find(("list", 10_700))
    assert row.value == 10_700
    assert outline({"list": list(range(13_000))}, None, Filter()).find(row.parent.path).label == "10700–10724"
    assert root.find(("list", 20_000)) is None


def test_a_long_text_is_cut_between_words_and_loses_nothing():
    text = "some words " * 9000
    pieces = [leaf.text for leaf in leaves(outline({"text": text}, None, Filter()).children[0])]
    assert "".join(pieces) == text
    assert all(piece.endswith(" ") and len(piece) < 2100 for piece in pieces)


def test_a_fold_shows_that_it_hides_a_change():
    fold = outline({"list": [-1, *range(1, 200)]}, {"list": list(range(200))}, Filter()).children[0].children[0]
    assert (fold.label, fold.mark) == ("0–174", Mark.CHANGED)


def test_a_matching_key_shows_all_that_it_holds():
    values = {"order": {"id": 1, "note": "x"}, "user": {"orders": 2, "name": "y"}, "other": 3}
    order, user = outline(values, None, Filter("order")).children
    assert [row.label for row in order.children] == ["id", "note"]
    assert [row.label for row in user.children] == ["orders"]


def test_a_secret_is_neither_shown_nor_found():
    values = {"key": {"$": "secret", "v": "hunter2" * 9}}
    assert not outline(values, None, Filter()).children[0].expandable
    assert outline(values, None, Filter("hunter")).children == []
