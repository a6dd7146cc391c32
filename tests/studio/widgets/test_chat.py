from base64 import b64encode

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QDesktopServices, QGuiApplication, QImage, QTextCursor

from studio.palette import LIGHT
from studio.text.markdown import rows_of, rows_so_far
from studio.ui.theme import apply_theme, colours
from studio.ui.widgets.chat import ChatView
from studio.values.conversation import Coming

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


def test_the_bar_and_a_copy_of_everything_cover_the_whole_conversation(chat, qtbot):
    chat.show_messages(MESSAGES)
    bar = chat.whole_bar
    assert bar.value() == bar.maximum()
    bar.setSliderDown(True)
    for share, text in ((0.5, "text 2498."), (0, "text 0."), (1, "text 4999."), (0.1, "text 501.")):
        bar.setValue(round(share * bar.maximum()))
        assert in_sight(chat, text)
    bar.setSliderDown(False)
    before = bar.value()
    qtbot.keyClick(chat, Qt.Key.Key_PageUp)
    assert 0.09 * bar.maximum() < bar.value() < before
    for key in (Qt.Key.Key_A, Qt.Key.Key_C):
        qtbot.keyClick(chat, key, Qt.KeyboardModifier.ControlModifier)
    copied = QGuiApplication.clipboard().text()
    assert copied.startswith("HUMAN\ntext 0.\n\nAI\ntext 1.") and copied.endswith("text 4999.")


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
    chat.whole_bar.setValue(chat.whole_bar.maximum() // 2)
    chat.show_empty("Run the graph.")
    chat.grab()
    assert chat.toPlainText().strip() == ""


REPLY = """# Plan

Some **bold** and `code`, 😀 [docs](https://example.com/a), [file](file:///etc/hosts) and https://example.org.

1. One
2. Two
   - Inner

| Name | Count |
|---|--:|
| a | 1 |

```python
def f():

    return "😀"  # done
```

> Quoted

---
![far](https://example.com/p.png) ![near](p.png) <script>x</script>
"""


def reply(content):
    return {"role": "assistant", "content": content}


def test_markdown_links_and_code(chat, qtbot, monkeypatch):
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: opened.append(url.toString()))
    chat.resize(500, 900)
    chat.show_messages([reply(REPLY)])
    text, find = chat.toPlainText(), chat.document().find
    assert (
        "2.\tTwo\n•\tInner" in text and "<script>x</script>" in text and "\N{OBJECT REPLACEMENT CHARACTER}" not in text
    )
    assert find("Count").currentTable().rows() == 2 and find("bold").charFormat().fontWeight() > 400
    assert find("return").charFormat().foreground().color().name() == colours().violet
    for words in ("docs", "file", "example.org", "Image: far", "Image: near", "Copy"):
        cursor = find(words)
        cursor.setPosition(cursor.selectionStart() + 2)
        qtbot.mouseClick(chat.viewport(), Qt.MouseButton.LeftButton, pos=chat.cursorRect(cursor).center())
    assert opened == ["https://example.com/a", "https://example.org", "https://example.com/p.png"]
    assert QGuiApplication.clipboard().text() == 'def f():\n\n    return "😀"  # done'

    QGuiApplication.clipboard().clear()
    chat.moveCursor(QTextCursor.MoveOperation.Start)
    while chat.textCursor().selectedText() != "Copy":
        assert chat.focusNextPrevChild(True)
    qtbot.keyClick(chat, Qt.Key.Key_Return)
    assert QGuiApplication.clipboard().text().startswith("def f")


def test_streaming_side_by_side_ends_as_if_written_at_once(chat, show):
    def look(view):
        return view.toPlainText(), view.document().size().height()

    fresh = show(ChatView())
    chat.show_messages(MESSAGES[:1])
    chat.setTextCursor(chat.document().find("text 0"))
    for end in range(0, len(REPLY) + 3, 3):
        texts = REPLY[:end], REPLY[: end // 2]
        shown = [*MESSAGES[:1], *(Coming(reply(text), ("agent",), is_streaming=True) for text in texts)]
        chat.show_messages(shown)
        fresh.show_empty("")
        fresh.show_messages(shown)
        assert look(chat) == look(fresh)
        assert rows_so_far(REPLY[:end]) == rows_of(REPLY[:end])
    for view in (chat, fresh):
        view.show_messages([*MESSAGES[:1], reply(REPLY)])
    assert look(chat) == look(fresh) and chat.textCursor().selectedText() == "text 0"


def test_a_long_reply_that_streamed_is_not_folded_when_it_is_committed(chat):
    long = reply("Some words.\n\n" * 600 + "The end.")
    chat.show_messages([Coming(long, ("agent",), is_streaming=True)])
    chat.show_messages([long])
    assert in_sight(chat, "The end.")


def test_images_are_shown_only_from_their_own_bytes(chat, tmp_path):
    file = tmp_path / "p.png"
    QImage(8, 8, QImage.Format.Format_RGB32).save(str(file))
    png = b64encode(file.read_bytes()).decode()
    svg = b64encode(b'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>').decode()
    shown = [
        {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{png}"}},
        {"type": "image", "base64": png, "mime_type": "image/png"},
        {"type": "image", "source": {"type": "base64", "data": png}},
        f"![dot](data:image/png;base64,{png})",
        f"![large](data:image/png;base64,{b64encode(file.read_bytes() + bytes(9000)).decode()})",
    ]
    unshown = [{"type": "image", "url": file.as_uri()}, f"![]({file})", {"type": "image", "base64": svg}]
    chat.show_messages([reply([*shown, *unshown])])
    assert chat.toPlainText().count("\N{OBJECT REPLACEMENT CHARACTER}") == len(shown)
