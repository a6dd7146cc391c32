from typing import Literal

import pytest
from pydantic import BaseModel, Field
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QLabel, QPushButton, QVBoxLayout, QWidget

from studio.ui.widgets.form import InvalidForm, ValueForm

ENTER = Qt.Key.Key_Return


class Part(BaseModel):
    name: str
    parts: list["Part"]


class Input(BaseModel):
    messages: list = Field(json_schema_extra={"format": "messages"})
    count: int = 3
    price: float | None = Field(None, description="In <b>euros")
    urgent: bool = False
    mode: Literal["fast", "slow"] = "fast"
    part: Part


SCHEMA = Input.model_json_schema()


@pytest.fixture
def form(show):
    return show(ValueForm())


@pytest.fixture
def retype(form, qtbot):
    def retype(name, text):
        form.control(name).selectAll()
        qtbot.keyClick(form.control(name), Qt.Key.Key_Delete)
        qtbot.keyClicks(form.control(name), text)

    return retype


def notes(form):
    return [label.text() for label in form.findChildren(QLabel) if label.isVisible()]


def test_empty_fields_are_left_out(form):
    form.set_schema(SCHEMA)
    assert form.value() == {}
    assert form.control("count").placeholderText() == "3"
    assert '"parts": [' in form.control("part").placeholderText()
    assert "In <b>euros" in notes(form)


def test_each_control_gives_its_type(form, qtbot, retype):
    form.set_schema(SCHEMA)
    for name, text in {"messages": "Hi", "count": "4", "price": "140", "part": '{"name": "a"}'}.items():
        retype(name, text)
    qtbot.keyClick(form.control("urgent"), Qt.Key.Key_Space)
    qtbot.keyClick(form.control("mode"), Qt.Key.Key_End)
    typed = {"count": 4, "price": 140.0, "urgent": True, "mode": "slow", "part": {"name": "a"}}
    assert repr(form.value()) == repr({"messages": [{"role": "user", "content": "Hi"}]} | typed)


@pytest.mark.parametrize("schema", [None, SCHEMA])
def test_untouched_fields_give_back_their_trees(form, schema):
    start = {
        "messages": [{"$": "message", "v": {"type": "ai", "content": "Hi"}}],
        "count": "not a number",
        "price": 140.0,
        "urgent": None,
        "mode": {"$": "enum", "class": "m:Mode", "v": "slow", "name": "SLOW"},
        "text": "a\r\nb\N{NO-BREAK SPACE}c",
        "long": "x" * 1_000_000,
    }
    form.set_schema(schema, start)
    assert form.value().keys() == start.keys()
    assert all(form.value()[key] is tree for key, tree in start.items())


def test_edits_keep_the_tags_around_them(form, retype):
    order = {"$": "dataclass", "class": "shop:Order", "v": {"total": 1.0, "due": {"$": "date", "v": "2026-01-01"}}}
    form.set_schema(None, order)
    retype("total", "2")
    retype("due", "2026-02-02")
    assert repr(form.value()) == repr(order | {"v": {"total": 2.0, "due": {"$": "date", "v": "2026-02-02"}}})


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("count", "1.5", "Enter a whole number, such as 3."),
        ("count", "", "Enter a value."),
        ("price", "nan", "Enter a number, such as 2.5."),
        ("part", '{"a": }', "Line 1, column 7: expecting value."),
        ("part", "[NaN]", "JSON cannot hold NaN. Use a finite number."),
    ],
)
def test_a_wrong_field_is_marked_until_it_is_edited(form, retype, name, text, cause):
    form.set_schema(SCHEMA, {"count": 1})
    retype(name, text)
    with pytest.raises(InvalidForm) as raised:
        form.value()
    assert str(raised.value) == f"{name}: {cause}"
    assert cause in notes(form)
    assert (form.control(name).text(), form.control(name).hasFocus()) == (text, True)
    retype(name, "2")
    assert cause not in notes(form)


@pytest.mark.parametrize(("text", "value"), [("yes", "yes"), ('{"a": 1}', {"a": 1}), ("true", True), ("", None)])
def test_with_no_schema_or_value_one_box_takes_json_or_text(form, retype, text, value):
    retype(None, text)
    assert form.value() == value


def test_the_free_box_stays_free_after_json_mode(form, retype):
    retype(None, "yes")
    form.set_json_mode(True)
    assert form.control().text() == '"yes"'
    form.set_json_mode(False)
    assert form.control().text() == "yes"
    retype(None, "12")
    assert form.value() == 12


def test_broken_json_in_the_free_box_is_pointed_out(form, retype):
    retype(None, '{"a": 1')
    assert form.value() == '{"a": 1'
    assert notes(form)[0].startswith("Taken as plain text")


def test_json_mode_carries_the_value_both_ways(form, retype):
    modes = []
    form.json_mode_changed.connect(modes.append)
    form.set_schema(SCHEMA)
    retype("count", "4")
    form.set_json_mode(True)
    assert form.control().text() == '{"count": 4}'
    retype(None, '{"count": ')
    form.set_json_mode(False)
    retype(None, '{"count": 5, "extra": "x"}')
    form.set_json_mode(False)
    assert modes == [True, True, False]
    assert form.control("count").text() == "5"
    retype("count", "")
    assert form.value() == {"extra": "x"}


def test_enter_submits_except_where_it_makes_a_new_line(form, qtbot):
    submitted = []
    form.submitted.connect(lambda: submitted.append(True))
    form.set_schema(SCHEMA)
    qtbot.keyClick(form.control("part"), ENTER)
    qtbot.keyClick(form.control("messages"), ENTER, Qt.KeyboardModifier.ShiftModifier)
    assert (submitted, form.control("part").text(), form.control("messages").text()) == ([], "\n", "\n")
    qtbot.keyClick(form.control("count"), ENTER)
    for name in ("part", "urgent", "mode"):
        qtbot.keyClick(form.control(name), ENTER, Qt.KeyboardModifier.ControlModifier)
    assert len(submitted) == 4


def test_tab_passes_through_the_fields_before_the_hosts_button(show, qtbot):
    host, form, button = QWidget(), ValueForm(), QPushButton(accessibleName="send")
    layout = QVBoxLayout(host)
    layout.addWidget(form)
    layout.addWidget(button)
    show(host)
    form.set_schema(None, {"old": 1})
    form.set_schema(None, {"a": 1, "b": [2], "c": True})
    form.setFocus()
    order = []
    for _ in range(4):
        order.append(QApplication.focusWidget().accessibleName())
        qtbot.keyClick(QApplication.focusWidget(), Qt.Key.Key_Tab)
    assert order == ["a", "b", "c", "send"]
