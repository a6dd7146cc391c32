"""The Schema tab: the keys of the state, each of which opens into a form in its place."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from engine.worker.protocol.shape import GraphShape, NodePath
from studio.source.edits import AddKey, KeyEdit
from studio.source.reading.state import StateKey, StateSchema, read_state
from studio.ui.actions import Actions
from studio.ui.drafting.draft_graph import graph_at
from studio.ui.drafting.editing import Editing
from studio.ui.drafting.key_form import KeyForm
from studio.ui.drafting.source_queries import SourceQueries
from studio.ui.panels.cards import lock_note, place_link
from studio.ui.session import Session
from studio.ui.stage import Stage
from studio.ui.theme import code_font
from studio.ui.widgets.parts import (
    STRETCH,
    ElidedLabel,
    action_button,
    button,
    column,
    holder,
    paragraph,
    replace_contents,
    row,
    scrolled,
)
from studio.ui.wording import node_title
from studio.wording import counted

if TYPE_CHECKING:
    from studio.source.key_vetting import Objection

_REDUCER_WIDTH = 120
_KINDS = {"typeddict": "TypedDict", "dataclass": "dataclass", "pydantic": "Pydantic model"}


class SchemaPanel(QWidget):
    changed = Signal()
    """What can be added or removed."""

    def __init__(
        self, session: Session, editing: Editing, stage: Stage, queries: SourceQueries, actions: Actions
    ) -> None:
        super().__init__()
        self._project, self._editing, self._stage, self._queries = session.project, editing, stage, queries
        self._link_to = partial(place_link, project=session.project, show_place=stage.show_place)
        self._graph: NodePath = ()
        self.schema: StateSchema | None = None
        self.opened: StateKey | None = None
        """The key in the form, unless it is a new one."""
        self.rows: dict[str, QWidget] = {}
        self.form, self.add_button = KeyForm(actions["remove_key"], self._link_to), action_button(actions["add_key"])
        # The form stays in the layout while the rows around it are replaced, and so keeps its text and its focus.
        self._head = column(spacing=3)
        self._above = column(spacing=0)
        self._below = column(spacing=0)
        content = column(
            column(self._head, margins=(8, 0, 8, 6)),
            self._above,
            self.form,
            self._below,
            row(self.add_button, STRETCH, margins=(8, 6, 8, 0)),
            STRETCH,
            spacing=4,
            margins=(8, 14, 8, 12),
        )
        self._area = scrolled(holder(content))
        self.setAccessibleName("Schema")
        self.setLayout(column(self._area))
        self.form.hide()
        self.form.submitted.connect(lambda: self._vet(self.form.described()))
        self.form.cancelled.connect(self._close_form)
        self._area.verticalScrollBar().rangeChanged.connect(self._keep_form_in_view)
        queries.outdated.connect(self._read)
        stage.canvas.selection_changed.connect(self._read)
        self._redraw()

    @property
    def can_add(self) -> bool:
        return bool(self.schema and not self.schema.lock and self._stage.is_editable)

    def open_key(self, key: StateKey | None = None) -> None:
        """With no key, the form is for a new one."""
        if self.can_add and self.schema:
            self.opened = key
            self.form.fill(key, takes_default=key is None and self.schema.kind in ("dataclass", "pydantic"))
            self.form.show()
            self.form.name.setFocus()
            self.form.name.selectAll()
            self._redraw()

    def remove_key(self) -> None:
        self._vet(None)

    def _read(self) -> None:
        selected = self._stage.canvas.selected_nodes()
        self._queries.ask(partial(_read_schema, selected[0] if len(selected) == 1 else ()), self._take)

    def _take(self, found: tuple[NodePath, StateSchema]) -> None:
        if found == (self._graph, self.schema):
            return
        graph, self.schema = found
        keys = {key.name: key for key in self.schema.keys}
        if graph != self._graph or (self.opened and self.opened.name not in keys):
            self.form.hide()
            self.opened = None
        self._graph, self.opened = graph, self.opened and keys[self.opened.name]
        self._redraw()

    def _vet(self, described: AddKey | None) -> None:
        self._queries.ask(partial(_vet, self._graph, self.opened, described), self._take_verdict)

    def _take_verdict(self, verdict: "list[KeyEdit] | Objection") -> None:
        if self.form.isHidden():
            return
        if isinstance(verdict, list):
            self._close_form()
            if verdict:
                self._editing.request(self._graph, verdict)
        else:
            self.form.object_to(verdict)

    def _close_form(self) -> None:
        self.opened = None
        self.add_button.show()
        self.add_button.setFocus()
        self.form.hide()
        self._redraw()

    def _keep_form_in_view(self) -> None:
        if self.form.isVisible():
            self._area.ensureWidgetVisible(self.form, 0, 8)

    def _redraw(self) -> None:
        keys = self.schema.keys if self.schema else ()
        at = keys.index(self.opened) if self.opened else len(keys)
        self.rows = {key.name: self._row(key) for key in keys if key != self.opened}
        rows = list(self.rows.values())
        replace_contents(self._head, *self._heading())
        replace_contents(self._above, *rows[:at])
        replace_contents(self._below, *rows[at:])
        self.add_button.setVisible(self.form.isHidden() and bool(self.schema and not self.schema.lock))
        self.changed.emit()

    def _heading(self) -> list[QWidget]:
        if (schema := self.schema) is None:
            return [paragraph("The keys of the graph's state appear here once it is drawn.", "quiet")]
        title = paragraph(schema.name or "State", "title")
        owner = f"the subgraph {node_title(self._graph)}" if self._graph else "the graph"
        if schema.lock:
            note = lock_note(schema.lock, self._project, self._stage.show_place)
            return [title, paragraph(f"The state of {owner}", "quiet"), note]
        facts = (f"The state of {owner}", _KINDS.get(schema.kind), counted(len(schema.keys), "key"))
        links = [holder(row(self._link_to(schema.place), STRETCH))] if schema.place else []
        return [title, paragraph(" · ".join(filter(None, facts)), "quiet"), *links]

    def _row(self, key: StateKey) -> QWidget:
        written = f"{key.type} = {key.default}" if key.default else key.type
        base = f"from {key.inherited_from}" if key.inherited_from else ""
        reducer = _line(key.reducer or "", "quiet")
        reducer.setMinimumWidth(min(reducer.sizeHint().width(), _REDUCER_WIDTH))
        words = column(
            row(_line(key.name, ""), STRETCH, reducer),
            row(_line(written, "quiet"), STRETCH, _line(base, "quiet")),
            spacing=2,
            margins=(8, 8, 8, 8),
        )
        if key.lock:
            words.addWidget(lock_note(key.lock, self._project, self._stage.show_place))
            return holder(words)
        made = button("", partial(self.open_key, key), "row")
        made.setAccessibleName(f"Edit the key {key.name}")
        made.setLayout(words)
        made.setMinimumHeight(words.sizeHint().height())
        return made


def _line(text: str, role: str) -> QWidget:
    line = ElidedLabel()
    line.setText(text)
    line.setFont(code_font(11 if role else 12))
    line.setProperty("role", role)
    line.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
    return line


def _read_schema(selected: NodePath, shape: GraphShape) -> tuple[NodePath, StateSchema]:
    """Of the selected subgraph, or else of the graph that holds the selected node."""
    while selected and not ((node := shape.node_at(selected)) and node.subgraph):
        selected = selected[:-1]
    return selected, read_state(graph_at(shape, selected))


def _vet(path: NodePath, old: StateKey | None, new: AddKey | None, shape: GraphShape) -> "list[KeyEdit] | Objection":
    # The writing side takes a noticeable time to import, so that happens here, off the window's thread.
    from studio.source.key_vetting import vet_key

    return vet_key(graph_at(shape, path), old, new) if not path or shape.node_at(path) else []
