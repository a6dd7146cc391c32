"""What a person does with the panels' forms."""

from PySide6.QtGui import QInputMethodEvent
from PySide6.QtWidgets import QAbstractButton, QApplication, QLabel


def settle(person):
    person.wait_for_graph()
    person.wait_until(lambda: person.space.queries.is_idle and person.space.session.runner.is_up_to_date)


def words_in(widget):
    return "\n".join(each.text() for each in widget.findChildren(QLabel) if each.isVisible())


def button_in(widget, name):
    buttons = (each for each in widget.findChildren(QAbstractButton) if each.isVisible())
    return next(each for each in buttons if name in (each.accessibleName() or each.text()))


def compose(person, field, text):
    """Types through an input method, as Chinese is typed."""
    person.type_into(field, "")
    event = QInputMethodEvent()
    event.setCommitString(text)
    QApplication.sendEvent(field, event)


def undo(person, times=1):
    for _ in range(times):
        person.press("Ctrl+Z")
        settle(person)
