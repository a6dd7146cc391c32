"""The page that starts a project: a template, a folder, and where the code imports from."""

from itertools import count
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFileDialog, QGridLayout, QPushButton, QWidget

from studio.errors import StepgraphError
from studio.project.home import examples_folder
from studio.project.starters import PROJECT_TEMPLATES, Imports, create_project
from studio.ui.file_names import path_from_qt
from studio.ui.start.page import card, centred
from studio.ui.widgets.inline_dialog import InlineDialog
from studio.ui.widgets.line_field import LineField
from studio.ui.widgets.parts import STRETCH, button, column, holder, label, row

_COLUMNS = 3
_IMPORTS: dict[Imports, str] = {
    "engine": "Stepgraph's own. Nothing more to install.",
    "langgraph": "Runs here, and wherever LangGraph does.",
}


class NewProjectPage(InlineDialog):
    created = Signal(Path)

    def __init__(self) -> None:
        super().__init__()
        self.templates = {each.key: card(each.title, each.description, 92) for each in PROJECT_TEMPLATES}
        self.imports = {name: card(name, description, 72) for name, description in _IMPORTS.items()}
        self.folder = LineField("Folder of the new project")
        self.create_button = button("Create project", self._create, "primary")
        content = column(
            label("New project", "banner"),
            label("Each template runs at once, with no key, and comes with a test.", "quiet"),
            14,
            label("TEMPLATE", "heading"),
            _one_of(list(self.templates.values())),
            12,
            label("IMPORT FROM", "heading"),
            _one_of(list(self.imports.values())),
            12,
            label("FOLDER", "heading"),
            row(self.folder, button("Browse…", self._browse)),
            self.folder.complaint,
            12,
            row(self.create_button, button("Cancel", self.cancelled.emit), STRETCH),
        )
        self.setLayout(column(centred(content)))
        self.confirmed.connect(self._create)

    def begin(self) -> None:
        self.folder.setText(str(_free_folder(examples_folder(), "my_graph")))
        self.folder.forgive()
        self.folder.setFocus()
        name = Path(self.folder.text()).name
        self.folder.cursorBackward(True, len(name))

    def _browse(self) -> None:
        typed = Path(self.folder.text().strip())
        if parent := QFileDialog.getExistingDirectory(self, "Where to put the project's folder", str(typed.parent)):
            self.folder.setText(str(_free_folder(path_from_qt(parent), typed.name or "my_graph")))

    def _create(self) -> None:
        template = next(key for key, choice in self.templates.items() if choice.isChecked())
        imports = next(name for name, choice in self.imports.items() if choice.isChecked())
        folder = Path(self.folder.text().strip())
        if folder.parts[:1] == ("~",):
            folder = folder.expanduser()
        if not folder.is_absolute():
            self.folder.complain(f"Give the folder's whole path, such as {examples_folder() / 'my_graph'}.")
            return
        try:
            create_project(folder, template, imports)
        except StepgraphError as error:
            self.folder.complain(str(error).replace(f"{folder}:", "This folder", 1))
        else:
            self.created.emit(folder)


def _one_of(choices: list[QPushButton]) -> QWidget:
    """Buttons that share a parent exclude each other, and the arrow keys move among them."""
    grid = QGridLayout()
    grid.setSpacing(12)
    grid.setContentsMargins(0, 0, 0, 0)
    for index, choice in enumerate(choices):
        choice.setCheckable(True)
        choice.setAutoExclusive(True)
        choice.setChecked(index == 0)
        grid.addWidget(choice, *divmod(index, _COLUMNS))
    return holder(grid)


def _free_folder(parent: Path, name: str) -> Path:
    folders = (parent / (f"{name}_{number}" if number > 1 else name) for number in count(1))
    return next(folder for folder in folders if not folder.exists())
