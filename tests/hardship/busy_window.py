"""The real window, in a process that a test can kill: `python -m tests.hardship.busy_window run|save PROJECT`."""

import sys
from itertools import count
from pathlib import Path

from pytestqt.qt_compat import qt_api
from pytestqt.qtbot import QtBot

from studio.ui.app import make_app
from tests.journeys.person import Person
from tests.journeys.typist import Typist

if __name__ == "__main__":
    qt_api.set_qt_api("pyside6")
    app = make_app()
    person = Person(QtBot(None)).start(Path(sys.argv[2]))
    if sys.argv[1] == "run":
        person.press("F5")
        app.exec()
    typist = Typist(person)
    for number in count():
        typist.type_above("def logs", f"# {number}\n")
        person.press("Ctrl+S")
        app.processEvents()
