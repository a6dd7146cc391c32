"""The bottom line: the interpreter, the selected step, and where history stands."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QStatusBar

from engine.database import shown
from studio.project.project import Project
from studio.ui.actions import Actions
from studio.ui.calls.wording import spent_text
from studio.ui.session import Session
from studio.ui.widgets.notices import as_tooltip
from studio.ui.widgets.parts import STRETCH, ElidedLabel, button, caption, holder, label, row
from studio.ui.wording import duration

_SAYING_MILLISECONDS = 6_000


class StatusBar(QStatusBar):
    def __init__(self, actions: Actions) -> None:
        super().__init__(sizeGripEnabled=False)
        self.python = button("Choose a Python", actions["choose_python"].trigger, "status")
        self._step, self._time, self._history = (label(role="quiet") for _ in range(3))
        self.settings = button("Settings", actions["show_settings"].trigger, "status")
        self.tokens = button("", actions["show_calls"].trigger, "status")
        self.tokens.setAccessibleName("Tokens that the thread has spent")
        self.tokens.setToolTip("Spent by this thread, on all its branches")
        self._saying = ElidedLabel()
        # Chinese is taller than Latin, and would push the whole window up for as long as it is said.
        self._saying.setFixedHeight(self.fontMetrics().height())
        self._silence = QTimer(self, singleShot=True, interval=_SAYING_MILLISECONDS)
        self._silence.timeout.connect(self._saying.clear)
        parts = (self.python, self._step, self._time, self.tokens, self.settings, self._saying, STRETCH, self._history)
        self.addWidget(holder(row(*parts, spacing=20, margins=(10, 1, 10, 1))), stretch=1)

    def say(self, text: str) -> None:
        self._saying.setText(text)
        self._silence.start()

    def name_settings(self, title: str) -> None:
        self.settings.setText(caption(title[:60]))
        self.settings.setVisible(bool(title))

    def name_history(self, project: Project) -> None:
        """Apart from `describe`, which comes many times a step, because it reads the project's files."""
        self._history.setToolTip(as_tooltip(shown(project.history if project.has_code else project.path)))

    def describe(self, session: Session | None) -> None:
        self.setVisible(session is not None)
        if session is None:
            return
        loaded, moment, project = session.runner.loaded, session.moment, session.project
        interpreter = session.runner.interpreter
        version = loaded.python if loaded and not session.runner.load_failed else interpreter.version
        words = ("Python", version, interpreter.name and f"({interpreter.name[:30]})")
        self.python.setText(caption(" ".join(filter(None, words))))
        self.python.setToolTip(as_tooltip(f"{interpreter.python} ({interpreter.origin}). Click to choose another."))
        self._step.setText(
            f"Step {max(moment.step.number, 0):,} of {max(moment.step.tip().number, 0):,}" if moment else ""
        )
        with session.reporting():
            self.tokens.setText(spent_text(session.thread_on_show.calls.totals()) if session.thread_on_show else "")
        self.tokens.setVisible(bool(self.tokens.text()))
        self._time.setText(duration(moment.trail.seconds) if moment else "")
        self.python.setVisible(project.has_code)
        self.settings.setEnabled(project.has_code)
        saved = "History saved" if moment else ""
        self._history.setText(saved if project.has_code else "Read-only")
