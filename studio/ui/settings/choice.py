"""Which settings the next run gets.

They follow the selected step, so that a thread goes on, or is replayed, as it ran. What a person chooses takes their
place in that thread until a run has used it, and is what new threads start with.
"""

from dataclasses import replace

from PySide6.QtCore import QObject, Signal

from engine.worker.protocol.settings import RunSettings, Withheld
from studio.runner.history.records import RunRecord, run_that_made
from studio.runner.overrides.secret_filter import SecretFilter
from studio.ui.session import Session


class SettingsChoice(QObject):
    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self._chosen: dict[str, RunSettings] = {}
        """By thread."""
        self._typed: dict[str, str] = {}
        """Secrets, by the variable that would supply each. They last as long as the window."""
        self._run: tuple[str, str] | None = None
        self.recorded: RunSettings | None = None
        """Those of the selected step."""
        session.moment_changed.connect(self._follow_step)
        session.graph_changed.connect(self.changed)
        session.run_halted.connect(self._drop_what_was_used)

    @property
    def settings(self) -> RunSettings:
        """Without their secrets."""
        thread = self._session.thread_on_show
        return (thread and self._chosen.get(thread.id)) or self.recorded or self._session.settings.run_settings

    @property
    def secret_filter(self) -> SecretFilter:
        return self._session.runner.secret_filter

    def for_run(self, settings: RunSettings | None = None) -> RunSettings:
        return self.secret_filter.completed(settings or self.settings, self._typed)

    @property
    def is_as_recorded(self) -> bool:
        settings, recorded = self.settings, self.recorded
        if recorded is None or (recorded.preset_id, recorded.version) != (settings.preset_id, settings.version):
            return False
        return self.are_alike(recorded, settings)

    def are_alike(self, one: RunSettings, other: RunSettings) -> bool:
        """Whether a run would get the same values from each."""
        return self.secret_filter.completed(one, self._typed).has_values_of(
            self.secret_filter.completed(other, self._typed)
        )

    def was_typed(self, secret: Withheld) -> bool:
        return secret.variable in self._typed

    def choose(self, settings: RunSettings) -> None:
        kept = self.secret_filter.redacted(settings)
        for secret in self.settings.withheld:
            if secret not in kept.withheld:
                self._typed.pop(secret.variable, None)
        given = replace(settings, withheld=kept.withheld).secrets()
        self._typed = {
            name: value for name, value in (self._typed | given).items() if value != self.secret_filter.in_env(name)
        }
        self._session.settings.run_settings = kept
        if thread := self._session.thread_on_show:
            self._chosen[thread.id] = kept
        self.changed.emit()

    def go_back_to_recorded(self) -> None:
        if thread := self._session.thread_on_show:
            self._chosen.pop(thread.id, None)
        self.changed.emit()

    def _follow_step(self) -> None:
        thread, record = self._session.thread_on_show, self._record_of_step()
        run = (thread.id, record.id) if thread and record else None
        if run != self._run:
            self._run, self.recorded = run, record.settings if record else None
            self.changed.emit()

    def _record_of_step(self) -> RunRecord | None:
        """At the thread's end it is the last run, which may have been a retry that added no step."""
        thread, step, runs = self._session.thread_on_show, self._session.step, self._session.runs
        if not (thread and step and runs):
            return None
        return runs[-1] if step is thread.latest else run_that_made(runs, step.id)

    def _drop_what_was_used(self) -> None:
        thread = self._session.thread_on_show
        if thread and self.is_as_recorded:
            self._chosen.pop(thread.id, None)
