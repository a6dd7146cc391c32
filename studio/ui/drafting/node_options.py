"""A node's retry, cache and defer options. A change is written to the source at once."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QWidget

from engine.worker.protocol.shape import GraphShape, NodePath
from studio.source.edits import OptionEdit, SetCache, SetDefer, SetRetry
from studio.source.reading.locks import Lock
from studio.source.reading.node_options import RETRY, NodeOptions, Option, read_options
from studio.ui.drafting.draft_graph import graph_at
from studio.ui.drafting.editing import Editing
from studio.ui.drafting.source_queries import SourceQueries
from studio.ui.widgets.choices import TickBox
from studio.ui.widgets.line_field import LineField
from studio.ui.widgets.parts import STRETCH, column, holder, label, replace_contents, row

_MOST_DIGITS = 9


class OptionsForm(QWidget):
    def __init__(self, editing: Editing, queries: SourceQueries, explain: Callable[[Lock], QWidget]) -> None:
        super().__init__()
        self._editing, self._queries, self._explain = editing, queries, explain
        self._path: NodePath | None = None
        self._options: NodeOptions | None = None
        self.ticks: dict[Option, TickBox] = {
            "retry": TickBox("Retry when it fails"),
            "cache": TickBox("Cache its results"),
            "defer": TickBox("Defer until nothing else is left to run"),
        }
        self.attempts, self.seconds = LineField("Attempts in all"), LineField("Seconds to keep a result", "for good")
        self._numbers: dict[Option, QWidget] = {
            "retry": _number(self.attempts, "attempts"),
            "cache": _number(self.seconds, "seconds"),
        }
        self._notes = {option: column(margins=(24, 0, 0, 0)) for option in self.ticks}
        self.setLayout(
            column(
                label("OPTIONS", "heading"),
                row(self.ticks["retry"], STRETCH, self._numbers["retry"]),
                self.attempts.complaint,
                self._notes["retry"],
                row(self.ticks["cache"], STRETCH, self._numbers["cache"]),
                self.seconds.complaint,
                self._notes["cache"],
                self.ticks["defer"],
                self._notes["defer"],
                spacing=3,
                margins=(0, 8, 0, 0),
            )
        )
        self.hide()
        for tick in self.ticks.values():
            tick.setAccessibleName(tick.text())
        self.ticks["retry"].clicked.connect(lambda on: self._send(SetRetry, RETRY.default if on else None))
        self.ticks["cache"].clicked.connect(lambda on: self._send(SetCache, on))
        self.ticks["defer"].clicked.connect(lambda on: self._send(SetDefer, on))
        self.attempts.editingFinished.connect(partial(self._send_number, self.attempts, self.ticks["retry"]))
        self.seconds.editingFinished.connect(partial(self._send_number, self.seconds, self.ticks["cache"]))
        queries.outdated.connect(self._read)

    def show_node(self, path: NodePath | None) -> None:
        if path != self._path:
            for field in (self.attempts, self.seconds):
                field.setModified(False)
                field.forgive()
            self._path, self._options = path, None
            # The last node's values may stay for an instant, to spare a flicker, but not while edits hold up reading.
            self.setVisible(path is not None and self._queries.is_idle)
            self._read()

    def _read(self) -> None:
        if self._path:
            self._queries.ask(partial(_read_options, self._path), self._take)

    def _take(self, options: NodeOptions | None) -> None:
        if options is None or self._path is None:
            return
        self.show()
        # A refused edit leaves the options as they were, and the controls must go back to them.
        values = {"retry": options.attempts is not None, "cache": options.cached, "defer": options.deferred}
        for option, tick in self.ticks.items():
            tick.setChecked(values[option])
            tick.setEnabled(option not in options.locks)
        for option, number in self._numbers.items():
            number.setVisible(values[option])
        for field, value in ((self.attempts, options.attempts), (self.seconds, options.cache_seconds)):
            if not field.isModified():
                field.setText("" if value is None else str(value))
        if self._options is None or options.locks != self._options.locks:
            # One reason that holds for several options is given once, below the last of them.
            last = {lock: option for option, lock in options.locks.items()}
            for option, note in self._notes.items():
                replace_contents(note, *(self._explain(lock) for lock in last if last[lock] == option))
        self._options = options

    def _send_number(self, field: LineField, tick: TickBox) -> None:
        text = field.text().strip()
        if not field.isModified():
            return
        if text.isdecimal() and len(text) <= _MOST_DIGITS and int(text) > 0:
            number = int(text)
        elif field is self.seconds and not text:
            number = None
        else:
            field.mark_wrong(f"Give a whole number from 1 to {10**_MOST_DIGITS - 1:,}.")
            return
        field.setModified(False)
        if field.hasFocus():
            tick.setFocus()  # The field would keep Ctrl+Z for its own text.
        if field is self.attempts:
            self._send(SetRetry, number)
        else:
            self._send(SetCache, True, number)

    def _send(self, edit: Callable[..., OptionEdit], *values: object) -> None:
        if self._path:
            self._editing.request(self._path[:-1], [edit(self._path[-1], *values)])


def _number(field: LineField, unit: str) -> QWidget:
    field.setFixedWidth(84)
    title = label(unit, "quiet")
    title.setFixedWidth(62)
    made = holder(row(field, title))
    made.hide()
    return made


def _read_options(path: NodePath, shape: GraphShape) -> NodeOptions | None:
    return read_options(graph_at(shape, path[:-1]), path[-1]) if shape.node_at(path) else None
