"""The top row: which graph, the run controls, and what is going on."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QMenu, QPushButton, QSizePolicy, QWidget

from studio.errors import StepgraphError
from studio.ui.actions import Actions
from studio.ui.debugging.stepping import Stepping
from studio.ui.session import Session
from studio.ui.widgets.notices import as_tooltip
from studio.ui.widgets.parts import STRETCH, ElidedLabel, action_button, caption, restyle, row
from studio.ui.wording import status_of

_WIDEST_NAME = 220


class Toolbar(QWidget):
    graph_chosen = Signal(str)

    def __init__(self, session: Session, stepping: Stepping, actions: Actions) -> None:
        super().__init__()
        self._session, self._stepping, self._actions = session, stepping, actions
        self.graph_button = QPushButton()
        self.status = ElidedLabel()
        self._graphs = QMenu(self)
        self.graph_button.setAccessibleName("Graph")
        self.graph_button.setMenu(self._graphs)
        self.status.setProperty("role", "pill")
        self.status.setAccessibleName("Status")
        self.buttons = {key: action_button(actions[key]) for key in ("step", "step_into", "step_out", "back", "stop")}
        self.run_button = action_button(actions["run"], "primary")
        self._pause = action_button(actions["pause"], "primary")
        for primary in (self.run_button, self._pause):
            primary.setFixedWidth(108)
        search = action_button(actions["search"], "flat")
        actions["search"].setIconText(actions["search"].toolTip())
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        controls = (self.run_button, self._pause, *self.buttons.values())
        self.setLayout(
            row(self.graph_button, 12, *controls, 14, self.status, STRETCH, search, spacing=7, margins=(12, 4, 12, 8))
        )
        self._graphs.aboutToShow.connect(self._list_graphs)

    def redraw(self) -> None:
        runner = self._session.runner
        name = runner.graph or self._session.project.title
        fitting = self.graph_button.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, _WIDEST_NAME)
        self.graph_button.setText(f"{caption(fitting)}  ▾")
        self.graph_button.setToolTip(as_tooltip(name))
        self._actions["run"].setIconText(f"▶ {self._stepping.verb}")
        self.run_button.setVisible(not runner.is_busy)
        self._pause.setVisible(runner.is_busy)
        text, tone = status_of(self._session)
        self.status.setText(f"●  {text}")
        self.status.setToolTip(as_tooltip(text))
        restyle(self.status, tone=tone)

    def _list_graphs(self) -> None:
        runner = self._session.runner
        try:
            names = self._session.project.graph_names() or list(runner.loaded.siblings if runner.loaded else ())
        except StepgraphError:
            # The manifest's fault is on show already.
            names = []
        self._graphs.clear()
        for name in names:
            action = self._graphs.addAction(caption(name))
            action.setCheckable(True)
            action.setChecked(name == runner.graph)
            action.triggered.connect(lambda _=False, name=name: self.graph_chosen.emit(name))
        self._graphs.addSeparator()
        self._graphs.addActions([self._actions["open_project"], self._actions["close_project"]])
