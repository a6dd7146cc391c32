"""One line to type in, which can be marked as wrong."""

from PySide6.QtWidgets import QLabel, QLineEdit

from studio.ui.theme import code_font
from studio.ui.widgets.parts import paragraph, restyle


class LineField(QLineEdit):
    """Its `complaint` is for the caller to lay out. It shows from `complain` until the text next changes."""

    def __init__(self, name: str, placeholder: str = "") -> None:
        super().__init__(placeholderText=placeholder)
        self.setAccessibleName(name)
        self.setFont(code_font())
        self.complaint: QLabel = paragraph(role="error")
        self.complaint.hide()
        self.textChanged.connect(self.forgive)

    def complain(self, text: str) -> None:
        self.mark_wrong(text)
        self.setFocus()

    def forgive(self) -> None:
        self.mark_wrong("")

    def mark_wrong(self, text: str) -> None:
        """Leaves the focus where it is."""
        self.complaint.setText(text)
        self.complaint.setVisible(bool(text))
        self.setAccessibleDescription(text)
        restyle(self, invalid="true" if text else "false")
