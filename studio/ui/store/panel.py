"""The Store tab. Like every panel it shows the selected step: the store as a run from there would find it."""

from dataclasses import astuple
from functools import partial

from PySide6.QtCore import QPoint, Qt, QTimer, Signal
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QLineEdit, QSplitter, QStackedWidget

from engine.checkpoint.store_log import item_name
from engine.worker.protocol.inquiries import DescribeStore, SearchStore, StoreDescribed, StoreRanked, Unanswered
from studio.runner.store.listing import Listing, Query, Standpoint
from studio.runner.store.memory import Item, Memory, Namespace
from studio.ui.actions import Actions
from studio.ui.panels.panel import MomentPanel
from studio.ui.session import Session
from studio.ui.store.editor import ItemEditor
from studio.ui.store.key_overrides import KeyOverrides
from studio.ui.store.namespaces import NamespaceTree
from studio.ui.store.reading import StoreReading
from studio.ui.store.table import ItemTable
from studio.ui.widgets.choices import ChoiceBox
from studio.ui.widgets.notices import as_tooltip
from studio.ui.widgets.parts import STRETCH, ElidedLabel, action_button, column, holder, paragraph, restyle, row
from studio.values.tags import Tree
from studio.wording import counted

TEXT, MEANING = range(2)

_NEAREST = 50
# No database tells of another process's write, or of an item's time running out.
_POLL_MILLISECONDS = 1_000
_HOW_TO_FILL = "Nodes fill it with runtime.store.put(…), and Add puts in an item of your own."


class StorePanel(MomentPanel):
    changed = Signal()

    def __init__(self, session: Session, actions: Actions) -> None:
        super().__init__(session)
        self._actions, self._memory = actions, Memory(session.runner.catalogue.history)
        self.reading, self.listing = StoreReading(session.project.history, self), Listing()
        self._described, self._described_at = StoreDescribed(), object()
        self._scores: dict[str, float | None] | None = None
        self._search: SearchStore | None = None
        self._wanted: str | None = None
        self._fault = ""
        self.done: list[tuple[str, list[str]]] = []
        """The person's changes, each in words and as the writes that would be undone."""
        self._lay_out()
        self.reading.listed.connect(self._show)
        self.reading.failed.connect(self._complain)
        self.field.returnPressed.connect(self._search_by_meaning)
        self.field.textChanged.connect(self._drop_ranking)
        for signal in (self.tree.chosen, self.mode.currentIndexChanged):
            signal.connect(self._search_by_meaning)
        session.step_chosen.connect(self._search_by_meaning)
        session.graph_changed.connect(self.redraw_if_visible)
        self.table.selectionModel().selectionChanged.connect(self.changed)
        self.table.activated.connect(self.edit)
        self.table.customContextMenuRequested.connect(self._show_menu)
        self.editor.closed.connect(self._close_editor)
        overrides = KeyOverrides(
            self, {Qt.Key.Key_Delete: actions["delete_items"], QKeySequence.StandardKey.Undo: actions["undo_store"]}
        )
        for part in (self.table, self.tree, self.undo_button, *self._buttons):
            part.installEventFilter(overrides)
        poll = QTimer(self, interval=_POLL_MILLISECONDS)
        poll.timeout.connect(self.redraw_if_visible)
        poll.start()

    def _lay_out(self) -> None:
        self.field, self.mode = QLineEdit(placeholderText="Search the store", clearButtonEnabled=True), ChoiceBox()
        self.field.setAccessibleName("Search the store")
        self.mode.addItems(["Text", "Meaning"])
        self.mode.setAccessibleName("What to search the store by")
        self.mode.setFixedWidth(104)
        self.tree, self.table = NamespaceTree(), ItemTable(self.session.listing)
        self.editor = ItemEditor(self._save)
        self.caption, self.empty = ElidedLabel(), paragraph(_HOW_TO_FILL, "quiet")
        self.undo_button = action_button(self._actions["undo_store"], "flat")
        self._items = QSplitter(childrenCollapsible=False, handleWidth=1)
        for part in (self.tree, self.table):
            self._items.addWidget(part)
        self._items.setStretchFactor(1, 1)
        self._items.setSizes([150, 500])
        self._buttons = [action_button(self._actions[key]) for key in ("add_item", "edit_item", "delete_items")]
        top, foot = row(self.field, self.mode, *self._buttons, spacing=6), row(self.caption, self.undo_button, STRETCH)
        browser = column(top, self._items, self.empty, foot, spacing=4)
        browser.setStretch(1, 1)
        browser.setStretch(2, 1)
        self._pages = QStackedWidget()
        for page in (holder(browser), self.editor):
            self._pages.addWidget(page)
        self.setLayout(column(self._pages, margins=(12, 6, 12, 2)))
        for hidden in (self.mode, self.undo_button, self._items):
            hidden.hide()

    @property
    def selected(self) -> list[Item]:
        return self.table.selected() if self.table.isVisible() else []

    @property
    def can_go_to_writer(self) -> bool:
        thread = self.table.rows.thread_of(self.selected[0]) if len(self.selected) == 1 else None
        return thread is not None and thread.graph == self.session.runner.graph

    def redraw(self) -> None:
        runner = self.session.runner
        if runner.loaded and runner.loaded is not self._described_at and not (runner.is_loading or runner.load_failed):
            self._described_at = runner.loaded
            runner.ask(DescribeStore(), self._take_description)
        words = tuple(self.field.text().casefold().split()) if self.mode.currentIndex() == TEXT else ()
        ranking = None if self._scores is None else tuple(self._scores)
        self.reading.ask(Query(self._standpoint(), self._described.base_items, self.tree.prefix, words, ranking))

    def add(self) -> None:
        self._pages.setCurrentWidget(self.editor)
        self.editor.open_new(self.tree.prefix)

    def edit(self) -> None:
        for item in self.selected[:1]:
            self._pages.setCurrentWidget(self.editor)
            self.editor.open_item(item, self.table.rows.story_of(item))
            self.changed.emit()

    def delete(self) -> None:
        items = self.selected
        what = f"“{items[0].key}”" if len(items) == 1 else counted(len(items), "item")
        self.session.in_history(partial(self._memory.delete, items), partial(self._note, f"Deleted {what}."))

    def undo(self) -> None:
        change = self.done.pop()

        def keep(cause: str) -> None:
            self.done.append(change)
            self.session.refused.emit(cause)

        self.session.in_history(partial(self._memory.undo, *change[1]), lambda _: self.redraw(), keep)

    def go_to_writer(self) -> None:
        [item] = self.selected
        self.session.open_thread(item.thread, at=item.checkpoint)

    def _save(self, before: Item | None, namespace: Namespace, key: str, value: Tree) -> None:
        name = item_name(namespace, key)
        is_moved = before is None or before.name != name
        if is_moved and name in self.listing.items:
            self.editor.refuse(f"This namespace has an item “{key}” already. Choose another key, or edit that one.")
            return
        if before and not is_moved and before.value == value:
            self.editor.accept()
            return
        ttl = before.write.ttl if before and before.write else self._described.default_ttl
        replaced = [before] if before and is_moved else []

        def write() -> list[str]:
            return [self._memory.put(namespace, key, value, ttl=ttl), *self._memory.delete(replaced)]

        def show(writes: list[str]) -> None:
            self._wanted = name
            self._note(f"Saved “{key}”.", writes)
            self.editor.accept()

        self.session.in_history(write, show, self.editor.refuse)

    def _note(self, words: str, writes: list[str]) -> None:
        self.done.append((words, writes))
        self._search_by_meaning()

    def _close_editor(self) -> None:
        self._pages.setCurrentIndex(0)
        (self.table if self.table.isVisible() else self.field).setFocus()
        self.changed.emit()

    def _standpoint(self) -> Standpoint:
        thread, step = self.session.thread_on_show, self.session.step
        if thread and step and (step.children or step.returned_to or step.outermost is not thread.latest):
            return Standpoint(thread.id, step.ns, step.id)
        return Standpoint(thread.id if thread else "")

    def _take_description(self, answer: StoreDescribed | Unanswered) -> None:
        if isinstance(answer, StoreDescribed):
            self._described = answer
            self.mode.setVisible(answer.has_index)
            self.mode.setCurrentIndex(self.mode.currentIndex() if answer.has_index else TEXT)
            self.redraw_if_visible()
        elif not self.session.runner.is_loading:
            self._complain(f"The items of the project's own store are not shown. {answer.reason}")

    def _drop_ranking(self) -> None:
        self._scores, self._search, self._fault = None, None, ""
        self.redraw_if_visible()

    def _search_by_meaning(self) -> None:
        """Never as the person types, since each search may be a paid call."""
        self._drop_ranking()
        is_by_meaning = self.mode.currentIndex() == MEANING
        self.field.setPlaceholderText("Describe what to find, and press Enter" if is_by_meaning else "Search the store")
        if is_by_meaning and self.isVisible() and (text := self.field.text().strip()):
            self._search = SearchStore(text, list(self.tree.prefix), _NEAREST, *astuple(self._standpoint()))
            self.session.runner.ask(self._search, partial(self._take_ranking, self._search))
        self._write_caption()

    def _take_ranking(self, asked: SearchStore, answer: StoreRanked | Unanswered) -> None:
        if asked is self._search:
            self._search = None
            if isinstance(answer, Unanswered):
                self._complain(answer.reason)
            else:
                self._scores = dict(answer.scores)
                self.redraw()

    def _show(self, listing: Listing) -> None:
        self.listing = listing
        had_focus = self.table.hasFocus()
        self._items.setVisible(bool(listing.items))
        self.empty.setVisible(not listing.items)
        if had_focus and not listing.items:
            self._buttons[0].setFocus()
        self.tree.show_labels(listing.namespaces)
        wanted = self._wanted if self._wanted in listing.items else None
        self._wanted = None if wanted else self._wanted
        self.table.show_items(listing.rows, len(self.tree.prefix), self._scores or {}, wanted)
        self._write_caption()
        self.changed.emit()

    def _complain(self, text: str) -> None:
        self._fault = text
        self._write_caption()

    def _write_caption(self) -> None:
        shown, whole, step = len(self.listing.rows), len(self.listing.items), self.session.step
        amount = counted(whole, "item") if shown == whole else f"{shown:,} of {counted(whole, 'item')}"
        if step is None or self._standpoint().checkpoint is None:
            finds = "the next run will find the store"
        elif step.children:
            finds = f"a replay from step {max(step.outermost.number, 0):,} would find the store"
        else:
            finds = "a run on this branch would find the store"
        last_change = self.done[-1][0] if self.done else ""
        self.empty.setText(f"{finds.capitalize()} empty. {_HOW_TO_FILL}")
        count = f"{amount}, as {finds}." if whole else ""
        said = "Searching…" if self._search else f"{count} {last_change}".strip()
        self.caption.setText(self._fault or said)
        self.caption.setToolTip(as_tooltip(self.caption.text()))
        restyle(self.caption, role="error" if self._fault else "quiet")
        self.undo_button.setVisible(bool(self.done))

    def _show_menu(self, point: QPoint) -> None:
        menu = self._actions.menu_of("edit_item", "go_to_item_writer", "delete_items", "", "add_item", "undo_store")
        menu.popup(self.table.viewport().mapToGlobal(point))
