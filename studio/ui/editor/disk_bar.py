"""Says, above the code, when a file and its text have parted, and offers the ways out."""

from collections.abc import Callable
from difflib import unified_diff

from PySide6.QtWidgets import QFrame, QSizePolicy

from studio.errors import StepgraphError
from studio.text.buffer import Buffer
from studio.text.exact import shown
from studio.ui.background import Background
from studio.ui.editor.code_view import CodeView
from studio.ui.editor.documents import Documents
from studio.ui.widgets.parts import STRETCH, button, column, paragraph, row


class DiskBar(QFrame):
    def __init__(self, documents: Documents, background: Background) -> None:
        super().__init__()
        self._buffer: Buffer | None = None
        self.text, self.difference = paragraph(), CodeView(background, is_numbered=False)
        self.compare = button("Compare", self._toggle_difference, "link")
        self.keep_mine = button("Keep mine", self._with_buffer(documents.keep_own_version), "link")
        self.take_theirs = button("Use the disk's", self._with_buffer(documents.take_disk_version), "link")
        self.put_back = button("Put it back", self._with_buffer(documents.save), "link")
        self.difference.setAccessibleName("Difference between the two versions")
        self.difference.hide()
        self.setProperty("role", "notice")
        self.setProperty("tone", "amber")
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        offers = row(self.compare, self.keep_mine, self.take_theirs, self.put_back, STRETCH, spacing=16)
        self.setLayout(column(self.text, offers, self.difference, spacing=6, margins=(16, 8, 16, 8)))
        self.hide()

    def describe(self, buffer: Buffer) -> None:
        self._buffer = buffer
        is_deleted = buffer.is_deleted
        what = "was deleted. Its text is still here." if is_deleted else "has changed on disk since you began typing."
        self.text.setText(f"{buffer.path.name} {what}")
        for offer in (self.compare, self.keep_mine, self.take_theirs):
            offer.setVisible(buffer.is_in_conflict)
        self.put_back.setVisible(is_deleted)
        self.setVisible(is_deleted or buffer.is_in_conflict)
        if not buffer.is_in_conflict:
            self.difference.hide()
        elif not self.difference.isHidden():
            self.difference.follow(_difference(buffer))

    def _toggle_difference(self) -> None:
        assert self._buffer
        self.difference.show_source(_difference(self._buffer), "diff")
        self.difference.setVisible(self.difference.isHidden())

    def _with_buffer(self, act: Callable[[Buffer], object]) -> Callable[[], object]:
        return lambda: self._buffer and act(self._buffer)


def _difference(buffer: Buffer) -> str:
    try:
        theirs, mine = (shown(text).split("\n") for text in (buffer.text_on_disk(), buffer.text))
    except StepgraphError as error:
        return str(error)
    return "\n".join(unified_diff(theirs, mine, "on disk", "mine", n=1, lineterm=""))
