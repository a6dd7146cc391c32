"""Writes a run to a saver of LangGraph's kind, in such a form that LangGraph can go on from any point of it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from inspect import signature
from typing import TYPE_CHECKING, Any

from ..checkpoint.decoder import decode
from ..checkpoint.head import Head
from ..checkpoint.history import Halt
from ..checkpoint.journal import Journal
from ..checkpoint.progress import live_routes
from ..checkpoint.reading import metadata_of, timestamp_of
from ..checkpoint.records import ASKED, Checkpoint, Progress, Result, Route, Tree, Write, due, new_checkpoint_id
from ..checkpoint.rows import Row
from ..constants import CONF, ERROR, INTERRUPT, MISSING, START
from ..errors import HistoryError
from ..pregel.settings import node_names_in
from ..pregel.task import paths_of
from . import layout
from .calls import call
from .history import SaverHistory
from .layout import BRANCH, NO_WRITES, NOTES, RESUME, RETURN, Stored, target_of
from .triggers import channels_for, writes_for
from .values import as_interrupt, as_send, as_write

if TYPE_CHECKING:
    from ..checkpoint.base import BaseCheckpointSaver
    from ..pregel.loop import Run


def journal_for(run: Run, saver: BaseCheckpointSaver[Any], thread: str) -> SaverJournal:
    """A run and its subgraphs share one history, so that each sees what the others have written."""
    if run.outer and isinstance(run.outer.journal, SaverJournal):
        return SaverJournal(run.outer.journal.history, thread, run)
    address = {**run.settings.config[CONF], "thread_id": thread}
    return SaverJournal(SaverHistory(saver.history.foreign_saver, run.settings.root or run.graph, address), thread, run)


class SaverJournal(Journal):
    history: SaverHistory

    def __init__(self, history: SaverHistory, thread: str, run: Run) -> None:
        self._untracked = run.program.state.untracked
        super().__init__(history, thread, run.settings.ns, untracked=self._untracked)
        self._run, self._saved, self.name_question = run, history.saved, layout.question_id
        self._takes_path = "task_path" in signature(self._saved.saver.put_writes).parameters
        self._stored = Stored(self.ns, "", None, layout.VERSION, {}, {}, {}, {}, ())
        """The head. Its channels hold live values, by which a key that has not changed is known."""
        self._tasks: dict[str, tuple[str, str]] = {}
        """LangGraph's id and path for each task after the head, by our id."""
        self._finished: set[str] = set()
        self._answered: set[str] = set()
        if run.outer:
            history.programs[tuple(node_names_in(self.ns))] = run.program

    def find_for_input(self, checkpoint_id: str | None) -> Row | None:
        """How a checkpoint came about is told from its parent, which the saver would have to read whole."""
        stored = self._saved.stored(self.ns, checkpoint_id)
        if stored is None:
            return self.find(checkpoint_id)
        checkpoint = self._saved.checkpoint(stored._replace(parent=None))._replace(parent=stored.parent)
        return Row(stored.ns, checkpoint, ["=", self._saved.values(stored)], 0)

    def load(self, row: Row) -> tuple[Checkpoint, dict[str, Any]]:
        stored, at = self._saved.stored(row.ns, row.checkpoint.id), row.checkpoint
        assert stored
        assert row.change
        if stored.version != layout.VERSION:
            raise HistoryError(
                f"Thread {self.thread!r} is in version {stored.version} of LangGraph's checkpoint format, and the "
                f"engine continues version {layout.VERSION}. Run one step of it with LangGraph 1.x first."
            )
        # The run may edit these objects in place, so whoever reads the checkpoint next gets others.
        self._saved.forget(row.ns, at.id)
        values = {key: decode(tree) for key, tree in row.change[1].items()}
        commanded = {channel for task, channel, _ in stored.writes if task == layout.CALLER}
        channels = {name: MISSING if name in commanded else values.get(name) for name in stored.channels}
        tasks = self._saved.tasks(stored)
        self._move_to(stored._replace(channels=channels), at, [task.id for task in tasks])
        self._finished = {task.id for task in tasks if task.is_finished}
        self._answered = {task for task, channel, _ in stored.writes if channel == RESUME}
        results = [Result(result.node, ()) for result in at.results]
        return at._replace(routes=live_routes(at.routes), results=results), values

    def with_task_ids(self, checkpoint: Checkpoint, carried: Sequence[str | None]) -> Checkpoint:
        ids = self._ids_at(checkpoint)
        return checkpoint._replace(task_ids=[old or new for old, new in zip(carried or ids, ids, strict=True)])

    def remembered(self, memory: Mapping[str, str]) -> str | None:
        root = self._run
        while root.outer:
            root = root.outer
        line = {root.checkpoint.id}
        oldest = self._saved.stored("", root.journal.head) if root.journal and root.journal.head else None
        for stored in self._saved.newest_first(self.ns):
            called_from = stored.metadata.get("parents", {}).get("", "")
            while oldest and oldest.id >= called_from:
                line.add(oldest.id)
                oldest = self._saved.parent_of(oldest)
            # With durability="exit" the calling checkpoint may not have been saved, and its branch is then unknown.
            if called_from in line or not self._saved.stored("", called_from):
                return stored.id
        return None

    def capture(self, values: Mapping[str, Any]) -> None:
        """The saver is given the values as they are when the run ends, as it is by LangGraph."""

    def edited_in_place(self, values: Mapping[str, Any]) -> dict[str, tuple[Tree, Tree]]:
        return {}

    def save(
        self, checkpoint: Checkpoint, values: Mapping[str, Any], carried: Halt | None = None, *, captured: bool = False
    ) -> None:
        old, run = self._stored, self._run
        is_next_step = checkpoint.source == "loop" and checkpoint.parent == old.id and not captured
        if is_next_step:
            for task in run.tasks:
                self._put_progress(task.id, task)
        keys = {key: value for key, value in values.items() if key not in self._untracked}
        triggers = channels_for(checkpoint.routes, checkpoint.held, run.program.deferred, self._as_send)
        if START in triggers:
            triggers[START] = self._encoder.tracked(triggers[START])
        written = {key for result in checkpoint.results for key, _ in result.writes} if is_next_step else keys
        channels = {**keys, **triggers}
        changed = [name for name in keys if name in written or keys[name] is not old.channels.get(name, MISSING)]
        changed += [*triggers, *(name for name in old.channels if name not in channels)]
        version = self._saved.saver.get_next_version(max(old.versions.values(), default=None), None)
        new_versions = dict.fromkeys(changed, version)
        versions, seen = {**old.versions, **new_versions}, self._seen_after(checkpoint)
        record = {
            "v": layout.VERSION,
            "id": checkpoint.id,
            "ts": timestamp_of(checkpoint),
            "channel_values": dict(channels),
            "channel_versions": dict(versions),
            "versions_seen": seen,
            "updated_channels": None,
        }
        config = self._saved.config(self.ns, self.head)
        call(self._saved.saver, "put", config, record, metadata_of(checkpoint), new_versions)
        self.history.changed(self.ns, self.head)
        ids = self._ids_at(checkpoint)
        self._move_to(old._replace(id=checkpoint.id, channels=channels, versions=versions, seen=seen), checkpoint, ids)
        if checkpoint.source in ("fork", "update"):
            self._note_edit(checkpoint)
        self.note("", carried or {}, {})

    def note(self, run: str, tasks: Halt, nodes: Mapping[str, str], *, for_good: bool = False) -> None:
        notes: dict[str, Any] = {}
        for name, progress in tasks.items():
            if subtask := name.partition("/")[2]:
                self._put_writes([(RETURN, progress.calls[subtask]["result"])], subtask)
                continue
            self._put_progress(name, progress)
            if not progress.finished and (progress.calls or progress.subgraphs):
                notes[self._tasks[name][0]] = {
                    "calls": dict(progress.calls),
                    "subgraphs": dict(progress.subgraphs),
                    "answers": dict(progress.answers),
                }
        if notes:
            self._put_writes([(NOTES, notes)], new_checkpoint_id())

    def _put_progress(self, name: str, progress: Progress) -> None:
        task, path = self._tasks[name]
        if task in self._finished:
            return
        marks: list[Write] = []
        answers = _answers_in_order(list(progress.calls.get(ASKED, ())), progress.answers)
        # An answer that was refused is taken back by writing the list without it.
        if answers or task in self._answered:
            marks.append((RESUME, answers))
            self._answered.add(task)
        if progress.questions and not progress.finished:
            marks.append((INTERRUPT, [*map(as_interrupt, progress.questions)]))
        if progress.error and not progress.finished:
            marks.append((ERROR, progress.error))
        # Savers replace earlier marks only in a call that has nothing but marks.
        if marks:
            self._put_writes(marks, task, path)
        if progress.finished:
            writes = [(key, as_write(value)) for key, value in progress.writes or () if key not in self._untracked]
            self._put_writes([*writes, *writes_for(progress.routes, self._as_send)] or [(NO_WRITES, None)], task, path)
            self._finished.add(task)

    def _note_edit(self, checkpoint: Checkpoint) -> None:
        routes = [[*route[:4], [None] * bool(route.payload)] for route in (*checkpoint.routes, *checkpoint.held)]
        note = {
            "ids": {theirs: ours for ours, (theirs, _) in self._tasks.items() if theirs != ours},
            "made": {"nodes": [result.node for result in checkpoint.results], "routes": routes},
        }
        self._put_writes([(NOTES, note)], new_checkpoint_id())

    def _put_writes(self, writes: list[Write], task: str, path: str = "") -> None:
        config = self._saved.config(self.ns, self.head)
        call(self._saved.saver, "put_writes", config, writes, task, *[path] * self._takes_path)
        self._saved.forget(self.ns, self.head)

    def _move_to(self, stored: Stored, checkpoint: Checkpoint, ids: Sequence[str]) -> None:
        paths = map(layout.path_text, paths_of(due(checkpoint.routes)))
        self._tasks = dict(zip(checkpoint.task_ids, zip(ids, paths, strict=True), strict=True))
        self._stored, self._head, self._finished = stored, Head(stored.id, {}), set()

    def _ids_at(self, checkpoint: Checkpoint) -> list[str]:
        routes, ids = due(checkpoint.routes), []
        for route, path in zip(routes, paths_of(routes), strict=True):
            place = (checkpoint.id, self.ns, checkpoint.step, route.target)
            is_sent = path[0] == "__pregel_push"
            ids.append(
                layout.sent_id(*place, path[1]) if is_sent else layout.pulled_id(*place, self._triggers(route.target))
            )
        return ids

    def _triggers(self, node: str) -> list[str]:
        program = self._run.program
        if node == program.entry:
            return [START]
        return [BRANCH + node, *(name for name in program.joins if target_of(name) == node)]

    def _seen_after(self, checkpoint: Checkpoint) -> dict[str, Any]:
        """LangGraph tells from these which node ran last, when it is given an update that names none."""
        old = self._stored
        seen = {node: dict(versions) for node, versions in old.seen.items()}
        for result in checkpoint.results if checkpoint.source == "loop" else ():
            fired = [name for name in self._triggers(result.node) if name in old.channels]
            seen.setdefault(result.node, {}).update({name: old.versions[name] for name in fired})
        return seen

    def _as_send(self, route: Route) -> Any:
        return as_send(route._replace(payload=[self._encoder.tracked(route.payload[0]), *route.payload[1:]]))


def _answers_in_order(questions: list[str], answers: Mapping[str, Any]) -> list[Any]:
    """LangGraph finds an answer by its place, so those after an open question cannot be given to it."""
    count = next((place for place, name in enumerate(questions) if name not in answers), len(questions))
    return [answers[name] for name in questions[:count]]
