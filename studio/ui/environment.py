"""What a person can say about where the code runs: whether it may, on which Python, and with which variables."""

import os
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QFileDialog

from studio.errors import StepgraphError
from studio.project.interpreters import Interpreter
from studio.project.needs import MissingVariable
from studio.project.trust import set_trusted
from studio.runner.failures import need_in
from studio.ui.actions import Command
from studio.ui.file_names import path_from_qt
from studio.ui.widgets.picker import Choice, Picker

if TYPE_CHECKING:
    from studio.ui.workspace import Workspace

_Work = Command["Workspace"]
_LONGEST_PATH = 34


def _toggle_trust(w: "Workspace") -> None:
    project = w.session.project
    set_trusted(project.root, not project.may_run)
    # That the folder was not trusted is no failure of the load that follows.
    w.session.runner.load_failed = None
    w.session.reload()
    w.session.moment_changed.emit()


def _choose_python(w: "Workspace") -> None:
    project = w.session.project
    in_use, wanted = project.interpreter().python, project.python_version()
    choices = [
        Choice(_title_of(each), "in use" if each.python == in_use else each.origin, partial(_use, w, each.python))
        for each in project.interpreters()
    ]
    choices.append(Choice("Another…", "", partial(_browse, w)))
    if project.chosen_python or project.remembered_python():
        choices.append(Choice("Let Stepgraph choose", "", partial(_use, w, None)))
    Picker(w, f"Choose a Python. The manifest asks for {wanted}" if wanted else "Choose a Python", choices)


def _title_of(interpreter: Interpreter) -> str:
    if interpreter.name:
        place = str(interpreter.prefix.parent)
        place = place if len(place) <= _LONGEST_PATH else f"…{place[-_LONGEST_PATH:]}"
        return f"{interpreter.name}  {interpreter.version}  in {place}"
    return str(interpreter.python)


def _browse(w: "Workspace") -> None:
    # A virtual environment's interpreter is a link, and what it leads to has none of its packages.
    keep_links = QFileDialog.Option.DontResolveSymlinks
    if file := QFileDialog.getOpenFileName(w, "Choose a Python", str(w.session.project.root), options=keep_links)[0]:
        _use(w, path_from_qt(file))


def _use(w: "Workspace", python: Path | None) -> None:
    w.session.project.use_python(python)
    w.session.reload()


def _edit_variables(w: "Workspace") -> None:
    """Opens the file that holds them, with a line begun for the one that is missing."""
    project, code = w.session.project, w.stage.code
    file = project.env_file()
    if file and not os.path.lexists(file):
        try:
            file.touch(mode=0o600)
        except OSError as error:
            raise StepgraphError(f"{file}: cannot be created ({error.strerror}).") from error
    code.show_file(file or project.path)
    code.edit.setFocus()
    if file and code.can_type and (name := _wanted_variable(w)):
        given = re.search(rf"^(?:export )?{name} *=", text := code.edit.source, re.MULTILINE)
        code.edit.put_cursor(text.count("\n", 0, given.start() if given else None) + 1)
        code.edit.moveCursor(QTextCursor.MoveOperation.EndOfBlock)
        if not given:
            code.edit.insertPlainText(f"\n{name}=" if code.edit.before_cursor else f"{name}=")


def _wanted_variable(w: "Workspace") -> str | None:
    session = w.session
    failures = (each.failure for each in (session.runner.load_failed, session.hit, session.moment) if each)
    needs = (need_in(failure, session.project) for failure in failures if failure)
    return next((need.name for need in needs if isinstance(need, MissingVariable)), None)


def _reporting(perform: Callable[["Workspace"], None]) -> Callable[["Workspace"], None]:
    def attempt(w: "Workspace") -> None:
        try:
            perform(w)
        except StepgraphError as error:
            w.session.refused.emit(str(error))

    return attempt


# fmt: off
ENVIRONMENT_COMMANDS = (
    _Work("choose_python", "File/environment", "Choose a Python…", _reporting(_choose_python)),
    _Work("edit_variables", "File/environment", "Edit the variables in .env", _reporting(_edit_variables)),
    _Work("trust", "File/environment", "Trust this folder", _reporting(_toggle_trust),
          is_checked=lambda w: w.session.project.may_run),
)
# fmt: on
