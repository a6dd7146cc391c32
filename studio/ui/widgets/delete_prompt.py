"""Asks whether to delete something, in its panel and not in a modal box."""

from collections.abc import Callable

from PySide6.QtWidgets import QFrame, QWidget

from studio.ui.widgets.parts import STRETCH, button, column, paragraph, row


class DeletePrompt(QFrame):
    def __init__(self, delete: Callable[[], None], focus_after: QWidget) -> None:
        super().__init__()
        self._delete, self._focus_after = delete, focus_after
        self._question = paragraph()
        self.delete_button, self.keep_button = button("Delete", self._confirm), button("Keep", self._dismiss)
        self.setProperty("role", "card")
        self.setProperty("tone", "red")
        answers = row(self.delete_button, self.keep_button, STRETCH)
        self.setLayout(column(self._question, answers, margins=(10, 10, 10, 10)))
        self.hide()

    def ask(self, question: str) -> None:
        self._question.setText(question)
        self.show()
        self.keep_button.setFocus()

    def _confirm(self) -> None:
        self._dismiss()
        self._delete()

    def _dismiss(self) -> None:
        self._focus_after.setFocus()
        self.hide()
