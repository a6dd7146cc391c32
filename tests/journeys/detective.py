"""What a person does to find out why."""

from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest

from tests.journeys.person import LEFT


def click_in(view, index, x=60):
    view.scrollTo(index)
    QTest.mouseClick(view.viewport(), LEFT, pos=QPoint(x, view.visualRect(index).center().y()))


def state_row(person, *path):
    view = person.space.state.tree.view
    for length in range(1, len(path)):
        view.expand(view.rows.index_of(view.rows.root.find(path[:length])))
    return view.rows.root.find(path)


def writer_of(person, *path):
    return person.space.state.tree.view.rows.note(state_row(person, *path))


def click_value(person, *path, on_writer=False):
    view = person.space.state.tree.view
    click_in(view, view.rows.index_of(state_row(person, *path)), view.viewport().width() - 10 if on_writer else 90)


def click_task(person, node, nth=0):
    axis = person.space.tasks.axis
    click_in(axis, axis.rows.index([at for at, span in enumerate(axis.rows.spans) if span.path[-1] == node][nth]))
    return person.space.tasks.task


def search(person, keys, text):
    person.press(keys)
    person.type_into(person.space.search.field, text)
    person.press("Return")
    return results(person)


def results(person):
    panel = person.space.search
    person.wait_until(lambda: panel.verdict.text() != "Searching…")
    return [[panel.rows.index(at, part).data() for part in range(4)] for at in range(panel.rows.rowCount())]
