import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication

from studio.palette import DARK
from studio.ui.widgets.state_tree import StateTree

MESSAGES = [{"$": "message", "v": {"type": "human", "content": f"text {n}", "id": str(n)}} for n in range(5000)]
ORDER = {"$": "dataclass", "class": "shop:Order", "v": {"id": 1182, "lines": {"$": "tuple", "v": ["cup"]}}}
BEFORE = {"messages": MESSAGES[:1], "refund": 0.0, "order": ORDER, "draft": "x"}
AFTER = {"messages": MESSAGES[:2], "refund": 140.0, "order": ORDER}
LEFT = Qt.MouseButton.LeftButton


def writer(key, index):
    return "agent" if index is None else f"node{index}"


@pytest.fixture
def tree(show):
    tree = show(StateTree())
    tree.show_state(AFTER, BEFORE, writer)
    return tree


def lines(tree):
    found, index = [], tree.view.model().index(0, 0)
    while index.isValid():
        found.append(tuple(index.siblingAtColumn(column).data() for column in range(3)))
        index = tree.view.indexBelow(index)
    return found


def keys(tree):
    return [line[0] for line in lines(tree)]


def box(tree, *path):
    return tree.view.visualRect(tree.view.rows.index_of(tree.view.rows.root.find(path)))


def click_arrow(qtbot, tree, *path):
    qtbot.mouseClick(tree.view.viewport(), LEFT, pos=box(tree, *path).topLeft() + QPoint(-5, 15))


def test_rows_say_what_changed_and_who_wrote_it(tree):
    assert lines(tree) == [
        ("messages", "2 items", "+1"),
        ("0 human", "text 0", "node0"),
        ("1 human", "text 1", "node1"),
        ("refund", "0.0 → 140.0", "agent"),
        ("order", 'Order(id=1182, lines=("cup"))', "agent"),
        ("draft", '"x"', "removed"),
    ]


def test_washes_mark_the_changes(tree):
    picture = tree.view.viewport().grab().toImage()
    paths = [("messages", 1), ("refund",), ("draft",), ("order",)]
    washes = [picture.pixelColor(100, box(tree, *path).top() + 4).name() for path in paths]
    assert washes == [DARK.green_wash, DARK.blue_wash, DARK.red_wash, DARK.panel]


def test_changes_only(tree, qtbot):
    qtbot.mouseClick(tree.changes_only, LEFT)
    assert keys(tree) == ["messages", "1 human", "refund", "draft"]


def test_the_filter_opens_the_way_to_a_match(tree, qtbot):
    qtbot.keyClicks(tree.filter_box, "CUP")
    assert keys(tree) == ["order", "lines", "0"]
    tree.filter_box.clear()
    assert "lines" not in keys(tree)


def test_expansion_and_selection_survive_a_step_without_the_key(tree, qtbot):
    click_arrow(qtbot, tree, "messages")
    click_arrow(qtbot, tree, "order")
    qtbot.mouseClick(tree.view.viewport(), LEFT, pos=box(tree, "order", "id").center())
    tree.show_state({"refund": 1}, None, writer)
    tree.show_state(AFTER, None, writer)
    assert keys(tree) == ["messages", "refund", "order", "id", "lines"]
    assert tree.view.currentIndex().data() == "id"


def test_the_row_at_the_top_stays_there_as_the_list_grows(tree):
    tree.show_state({"messages": MESSAGES[:45]}, None, writer)
    tree.view.doItemsLayout()
    tree.view.verticalScrollBar().setValue(310)
    top = box(tree, "messages", 10).top()
    for count in (46, 2, 5000):
        tree.show_state({"messages": MESSAGES[:count]}, None, writer)
    assert top == box(tree, "messages", 10).top() == 20


def test_a_long_list_shows_its_end_and_asks_only_about_rows_in_sight(tree):
    asked = set()
    tree.show_state({"messages": MESSAGES}, {"messages": MESSAGES[:-1]}, lambda key, index: asked.add(index) or "")
    tree.grab()
    assert 5 < len(asked) < 17
    assert keys(tree)[:3] == ["messages", "0–4974", "4975 human"]


def test_an_opened_text_wraps_to_the_width(tree, qtbot):
    tree.show_state({"text": "ten chars " * 1_000_000}, None, writer)
    click_arrow(qtbot, tree, "text")
    narrow = box(tree, "text", 0).height()
    tree.resize(800, 500)
    qtbot.waitUntil(lambda: 100 < box(tree, "text", 0).height() < narrow * 0.6)
    assert lines(tree)[-1][:2] == ("from 4,000", "9,996,000 characters")


def test_copy_gives_plain_json(tree, qtbot):
    qtbot.mouseClick(tree.view.viewport(), LEFT, pos=box(tree, "order").center())
    qtbot.keyClick(tree.view, Qt.Key.Key_C, Qt.KeyboardModifier.ControlModifier)
    assert "".join(QGuiApplication.clipboard().text().split()) == '{"id":1182,"lines":["cup"]}'


def test_double_click_and_enter_ask_to_edit_the_row(tree, qtbot):
    asked = []
    tree.view.edit_requested.connect(lambda: asked.append(tree.view.rows.row_at(tree.view.currentIndex()).path))
    for click in (qtbot.mouseClick, qtbot.mouseDClick):
        click(tree.view.viewport(), LEFT, pos=box(tree, "messages", 1).center())
    qtbot.keyClick(tree.view, Qt.Key.Key_Down)
    qtbot.keyClick(tree.view, Qt.Key.Key_Return)
    assert asked == [("messages", 1), ("refund",)]


def test_tooltips_are_not_markup(tree):
    tree.show_state({"<b>key": 1}, None, writer)
    assert "&lt;b&gt;key" in tree.view.model().index(0, 0).data(Qt.ItemDataRole.ToolTipRole)


def test_show_empty_removes_the_rows(tree):
    tree.show_empty("Run the graph.")
    tree.grab()
    assert lines(tree) == []
