import pytest
from PySide6.QtCore import Qt

from studio.palette import LIGHT
from studio.ui.theme import apply_theme
from studio.ui.widgets.chat import ChatView

MESSAGES = [{"role": "assistant" if n % 2 else "user", "content": f"text {n}."} for n in range(5000)]


@pytest.fixture
def chat(show):
    return show(ChatView())


def place(chat, text):
    found = chat.document().find(text)
    return None if found.isNull() else chat.cursorRect(found).center()


def in_sight(chat, text):
    return place(chat, text) is not None and chat.viewport().rect().contains(place(chat, text))


def test_markup_stays_text(chat):
    chat.show_messages([{"role": "user", "content": "<b>bold</b> <img src='x.png'>"}])
    assert chat.toPlainText().strip() == "HUMAN\n<b>bold</b> <img src='x.png'>"


def test_it_follows_the_end_and_holds_few_messages(chat):
    for count in (3, 30, 4999, 5000, 100):
        chat.show_messages(MESSAGES[:count])
        assert in_sight(chat, f"text {count - 1}.")
        assert chat.document().blockCount() < 100


def test_it_stays_put_once_scrolled(chat, qtbot):
    chat.show_messages(MESSAGES[:100])
    qtbot.keyClick(chat, Qt.Key.Key_PageUp)
    before = place(chat, "text 90.")
    chat.show_messages(MESSAGES[:200])
    assert place(chat, "text 90.") == before
    qtbot.keyClick(chat, Qt.Key.Key_End)
    chat.show_messages(MESSAGES[:201])
    assert in_sight(chat, "text 200.")


def test_paging_passes_every_message_in_both_directions(chat, qtbot):
    chat.show_messages(MESSAGES[:100])
    for key in (Qt.Key.Key_PageUp, Qt.Key.Key_PageDown):
        seen = set()
        for _ in range(25):
            seen |= {n for n in range(100) if in_sight(chat, f"text {n}.")}
            qtbot.keyClick(chat, key)
        assert len(seen) == 100


def test_a_huge_message_unfolds_on_request(chat, qtbot):
    chat.show_messages([{"role": "tool", "content": "ten chars " * 1_000_000}])
    qtbot.mouseClick(chat.viewport(), Qt.MouseButton.LeftButton, pos=place(chat, "Show more"))
    assert "9,998,000 characters left" in chat.toPlainText()


def test_text_follows_the_theme(chat, qapp, qtbot):
    chat.show_messages(MESSAGES[:1])
    apply_theme("light")
    qtbot.waitUntil(lambda: chat.document().find("text").charFormat().foreground().color().name() == LIGHT.text)


def test_show_empty_clears_it(chat):
    chat.show_messages(MESSAGES)
    chat.show_empty("Run the graph.")
    chat.grab()
    assert chat.toPlainText().strip() == ""
