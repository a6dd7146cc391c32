"""What the window shows with no project open: the examples, New, Open, and recent projects."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QLabel, QLayout, QPushButton, QWidget

from studio.bundled import EXAMPLES, ICON
from studio.project.starters import ALL_EXAMPLES, Example
from studio.ui.actions import Actions
from studio.ui.widgets.notice_bar import NoticeBar
from studio.ui.widgets.parts import (
    STRETCH,
    ElidedLabel,
    action_button,
    button,
    column,
    holder,
    label,
    paragraph,
    replace_contents,
    row,
    scrolled,
)

_WIDTH = 860
_CARDS_IN_A_ROW = 4


class StartPage(QWidget):
    project_chosen = Signal(Path)
    example_chosen = Signal(Path)

    def __init__(self, actions: Actions) -> None:
        super().__init__()
        self.notices = NoticeBar()
        self._recent = column(spacing=6)
        self._recent_heading = label("RECENT", "heading")
        self.examples = {example.folder: self._card(example) for example in ALL_EXAMPLES}
        cards, icon = list(self.examples.values()), QLabel()
        icon.setPixmap(QIcon(str(ICON)).pixmap(52, 52))
        words = column(
            label("Stepgraph", "banner"),
            label("Edit a LangGraph project, step through it, and go back.", "quiet"),
            spacing=2,
        )
        content = column(
            row(icon, words, STRETCH, spacing=16),
            22,
            row(action_button(actions["open_project"], "primary"), action_button(actions["new_project"]), STRETCH),
            label("Open a langgraph.json, or any .py file that builds a graph. Nothing leaves this machine.", "quiet"),
            26,
            label("RUN AN EXAMPLE", "heading"),
            *(
                row(*cards[first : first + _CARDS_IN_A_ROW], spacing=12)
                for first in range(0, len(cards), _CARDS_IN_A_ROW)
            ),
            label("They need no key and no network. Each is copied to a folder of yours first.", "quiet"),
            26,
            self._recent_heading,
            self._recent,
            spacing=10,
        )
        self.setLayout(column(self.notices, centred(content), spacing=0))

    def show_recent(self, projects: list[Path]) -> None:
        present = [path for path in projects if path.exists()]
        self._recent_heading.setVisible(bool(present))
        replace_contents(self._recent, *map(self._link, present))

    def _link(self, path: Path) -> QWidget:
        shown = path.parent if path.suffix == ".json" else path
        link = button(shown.name, partial(self.project_chosen.emit, path), "link")
        folder = ElidedLabel()
        folder.setText(str(shown.parent))
        folder.setProperty("role", "quiet")
        return holder(row(link, folder, STRETCH, spacing=12))

    def _card(self, example: Example) -> QPushButton:
        made = card(f"▶  {example.title}", example.description, 108)
        made.setAccessibleName(f"Run the example: {example.title}")
        made.clicked.connect(lambda: self.example_chosen.emit(EXAMPLES / example.folder))
        return made


def centred(content: QLayout) -> QWidget:
    """A whole page, with the content in its middle."""
    middle = holder(content)
    middle.setFixedWidth(_WIDTH)
    return scrolled(holder(column(STRETCH, row(STRETCH, middle, STRETCH), STRETCH, STRETCH, margins=(16, 16, 16, 16))))


def card(title: str, description: str, height: int) -> QPushButton:
    made = QPushButton()
    made.setProperty("role", "example")
    made.setAccessibleName(title)
    made.setAccessibleDescription(description)
    made.setCursor(Qt.CursorShape.PointingHandCursor)
    made.setFixedHeight(height)
    words = paragraph(description, "quiet")
    words.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
    made.setLayout(column(label(title, "title"), words, STRETCH, spacing=6, margins=(16, 14, 16, 10)))
    return made
