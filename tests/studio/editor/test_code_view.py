import pytest

from studio.palette import DARK, LIGHT
from studio.ui.background import Background
from studio.ui.editor.code_view import CodeView
from studio.ui.theme import apply_theme


@pytest.fixture
def view(qtbot, qapp):
    apply_theme("dark")
    background = Background(qapp)
    qtbot.addWidget(view := CodeView(background))
    view.resize(400, 500)
    view.show()
    yield view
    background.close()


def colours(view, line):
    formats = view.document().findBlockByNumber(line - 1).layout().formats()
    return [(span.start, span.length, span.format.foreground().color().name()) for span in formats]


def test_the_view_the_cursor_and_the_mark_stay_with_their_lines(view):
    source = "".join(f"x = {number}\n" for number in range(1, 500))
    view.show_source(source, "python")
    view.mark_line(300)
    top = view.firstVisibleBlock().text()
    view.follow(f"# 🙂\n# New.\n{source}# Also new.\n")
    assert (view.firstVisibleBlock().text(), view.textCursor().block().text()) == (top, "x = 300")
    assert [mark.cursor.block().text() for mark in view.extraSelections()] == ["x = 300"]
    assert view.toPlainText() == view.source


def test_a_line_past_the_end_marks_nothing(view):
    view.show_source("x = 1\n", "python")
    view.mark_line(40)
    assert view.extraSelections() == []


def test_highlighting_spans_lines_counts_emoji_and_follows_the_theme(view, qtbot):
    view.show_source('x = """\n🙂""", 12\n', "python")
    qtbot.waitUntil(lambda: colours(view, 2) == [(0, 2, DARK.green), (2, 3, DARK.green), (7, 2, DARK.amber)])
    apply_theme("light")
    qtbot.waitUntil(lambda: colours(view, 2)[-1] == (7, 2, LIGHT.amber))


def test_a_string_that_began_above_the_view_is_still_a_string(view, qtbot):
    view.show_source("# A stray ''' in a comment.\nx = '''\n" + "if 1\n" * 400 + "'''\nif 1\n", "python")
    view.mark_line(404)
    qtbot.waitUntil(lambda: colours(view, 404) == [(0, 2, DARK.violet), (3, 1, DARK.amber)])
    assert colours(view, 400) == [(0, 4, DARK.green)]
