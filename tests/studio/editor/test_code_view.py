import pytest

from studio.palette import DARK, LIGHT
from studio.ui.theme import apply_theme
from studio.ui.widgets.code_view import CodeView


@pytest.fixture
def view(show):
    return show(CodeView())


@pytest.fixture
def path(tmp_path):
    return tmp_path / "my graph.py"


def colours(view, line):
    formats = view.document().findBlockByNumber(line - 1).layout().formats()
    return [(span.start, span.length, span.format.foreground().color().name()) for span in formats]


def test_the_line_is_marked_and_a_reload_keeps_the_place(view, path):
    path.write_text("x = 1\n" * 500)
    view.show_file(path, 300)
    first = view.firstVisibleBlock().blockNumber()
    assert 270 < first < 299
    path.write_text("y = 2\n" * 600)
    view.reload()
    assert (view.firstVisibleBlock().blockNumber(), view.firstVisibleBlock().text()) == (first, "y = 2")
    assert [mark.cursor.blockNumber() for mark in view.extraSelections()] == [299]


def test_a_line_past_the_end_marks_nothing(view, path):
    path.write_text("x = 1\n")
    view.show_file(path, 40)
    assert view.extraSelections() == []


def test_highlighting_spans_lines_counts_emoji_and_follows_the_theme(view, path, qapp, qtbot):
    path.write_text('x = """\n🙂""", 12\n', encoding="utf-8")
    view.show_file(path, None)
    assert colours(view, 2) == [(0, 5, DARK.green), (7, 2, DARK.amber)]
    apply_theme("light")
    qtbot.waitUntil(lambda: colours(view, 2)[0] == (0, 5, LIGHT.green))


@pytest.mark.parametrize("content", [b"\xef\xbb\xbf\r\ncaf\xc3\xa9\r\n", b"# coding: latin-1\ncaf\xe9\n"])
def test_files_are_decoded_as_python_does(view, path, content):
    path.write_bytes(content)
    view.show_file(path, None)
    assert view.toPlainText().split("\n")[1:] == ["café", ""]


@pytest.mark.parametrize(("content", "cause"), [(None, "does not exist"), (b"\n\n\xff", "cannot be decoded")])
def test_an_unreadable_file_says_why(view, path, content, cause):
    if content:
        path.write_bytes(content)
    view.show_file(path, 1)
    view.grab()
    assert f"{path} {cause}" in view.notice
