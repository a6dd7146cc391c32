"""The bottom line: the interpreter, the selected step, and where history stands."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QStatusBar

from studio.ui.session import Session
from studio.ui.widgets.notices import as_tooltip
from studio.ui.widgets.parts import STRETCH, ElidedLabel, holder, label, row
from studio.ui.wording import duration

_SAYING_MILLISECONDS = 6_000


class StatusBar(QStatusBar):
    def __init__(self) -> None:
        super().__init__(sizeGripEnabled=False)
        self._python, self._step, self._time, self._history = (label(role="quiet") for _ in range(4))
        self._saying = ElidedLabel()
        self._silence = QTimer(self, singleShot=True, interval=_SAYING_MILLISECONDS)
        self._silence.timeout.connect(self._saying.clear)
        parts = (self._python, self._step, self._time, self._saying, STRETCH, self._history)
        self.addWidget(holder(row(*parts, spacing=20, margins=(10, 1, 10, 1))), stretch=1)

    def say(self, text: str) -> None:
        self._saying.setText(text)
        self._silence.start()

    def describe(self, session: Session | None) -> None:
        self.setVisible(session is not None)
        if session is None:
            return
        loaded, moment, project = session.runner.loaded, session.moment, session.project
        python = session.runner.python
        environment = f" ({python.parents[1].name})" if python.is_relative_to(project.root) else ""
        self._python.setText(f"Python {loaded.python}{environment}" if loaded else "")
        self._python.setToolTip(as_tooltip(str(python)))
        self._step.setText(
            f"Step {max(moment.step.number, 0):,} of {max(moment.step.tip().number, 0):,}" if moment else ""
        )
        self._time.setText(duration(moment.trail.seconds) if moment else "")
        self._history.setText("History saved" if moment else "")
        self._history.setToolTip(as_tooltip(str(project.history_file)))
