"""The open files, and the one undo stack that typing and canvas gestures share.

Typing changes a buffer. A gesture changes buffers and their files together. Undo and redo change buffers, and write
a file when they come back to a version that it has held, so the graph follows and half-typed code is never saved.
A file is replaced only while it holds the version that its buffer began from.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from studio.errors import StepgraphError
from studio.files import write_atomically
from studio.source.change import SourceChange
from studio.text.buffer import Buffer, fingerprint
from studio.text.intent_log import apply_atomically
from studio.text.splice import Splice


@dataclass(frozen=True)
class TextEdit:
    buffer: Buffer
    splice: Splice
    before: bytes
    after: bytes
    """Fingerprints of the whole text: the splice fits no other."""

    @classmethod
    def between(cls, buffer: Buffer, old: str, new: str) -> Self:
        return cls(buffer, Splice.between(old, new), fingerprint(old), fingerprint(new))

    def inverse(self) -> "TextEdit":
        return TextEdit(self.buffer, self.splice.inverse(), self.after, self.before)


@dataclass(frozen=True)
class Undoable:
    description: str
    edits: tuple[TextEdit, ...]
    gesture: object = None
    """Stands for the gesture on the canvas that made it, if one did."""

    @property
    def is_gesture(self) -> bool:
        return self.gesture is not None

    def inverse(self) -> "Undoable":
        return replace(self, edits=tuple(edit.inverse() for edit in self.edits))


class OpenFiles:
    def __init__(self) -> None:
        self.buffers: dict[Path, Buffer] = {}
        self.done: list[Undoable] = []
        self.undone: list[Undoable] = []
        self.writes = 0
        """How many times files have been written."""
        self._open_run: Undoable | None = None
        """The top of the stack, while more typing may join it."""

    @property
    def unsaved(self) -> list[Buffer]:
        return [buffer for buffer in self.buffers.values() if buffer.is_unsaved]

    def open(self, path: Path) -> Buffer:
        path = path.resolve()
        if path not in self.buffers:
            self.buffers[path] = Buffer(path)
        return self.buffers[path]

    def type(self, buffer: Buffer, text: str) -> None:
        """Keystrokes that follow one another within a line are undone together."""
        old, key, run = buffer.text, Splice.between(buffer.text, text), self._open_run
        is_keystroke = len(key.added) <= 1 and len(key.removed) <= 1 and not {"\r", "\n"} & {key.added, key.removed}
        if is_keystroke and run and _goes_on(run.edits[0], buffer, key):
            buffer.text = self.done.pop().edits[0].splice.inverse().apply(old)
        is_new = text != buffer.text
        self.replace(buffer, text, f"Typing in {buffer.path.name}")
        self._open_run = self.done[-1] if is_keystroke and is_new else None

    def replace(self, buffer: Buffer, text: str, description: str) -> None:
        if text != buffer.text:
            self._push(Undoable(description, (TextEdit.between(buffer, buffer.text, text),)))
            buffer.text = text

    def save(self, buffer: Buffer) -> None:
        buffer.look_at_disk()
        if buffer.is_in_conflict:
            raise StepgraphError(f"{buffer.path}: has changed on disk. Choose a version in the code pane, then save.")
        if buffer.is_deleted:
            self._put_back(buffer)
        elif buffer.is_unsaved:
            self._write({buffer: buffer.text})

    def save_all(self) -> None:
        """One file that cannot be saved does not hold up the rest."""
        errors = []
        for buffer in self.unsaved:
            try:
                self.save(buffer)
            except StepgraphError as error:
                errors.append(error)
        if errors:
            raise errors[0]

    def apply(self, change: SourceChange, gesture: object = None) -> None:
        """Writes a change that was planned on the files as they are on disk. Those of one gesture undo together."""
        buffers = [self.open(file.path) for file in change.files]
        for buffer in buffers:
            buffer.look_at_disk()
            if buffer.is_unsaved:
                raise StepgraphError(f"{buffer.path}: was typed in meanwhile, so the edit was not made. Try it again.")
        old = {buffer: buffer.text for buffer in buffers}
        earlier = self.done[-1].inverse().edits if gesture and self.done and self.done[-1].gesture is gesture else ()
        goes_on = bool(earlier) and all(fingerprint(edit.buffer.text) == edit.before for edit in earlier)
        if goes_on:
            old |= {edit.buffer: edit.splice.apply(edit.buffer.text) for edit in earlier}
        self._commit(change)
        description = f"{self.done.pop().description}. {change.description}" if goes_on else change.description
        edits = (TextEdit.between(buffer, text, buffer.text) for buffer, text in old.items())
        self._push(Undoable(description, tuple(edits), gesture or object()))

    def undo(self) -> Undoable:
        self._perform(undoing := self.done[-1].inverse())
        self.undone.append(self.done.pop())
        return undoing

    def redo(self) -> Undoable:
        self._perform(self.undone[-1])
        self.done.append(self.undone.pop())
        return self.done[-1]

    def take_disk_version(self, buffer: Buffer) -> None:
        """Gives up the unsaved text, which Undo brings back."""
        buffer.look_at_disk()
        version = buffer.saved if buffer.on_disk is None else buffer.on_disk
        assert version is not None
        if version != buffer.saved:
            buffer.begin_from(version)
        self.replace(buffer, buffer.saved_text, f"Discarding the unsaved text of {buffer.path.name}")

    def keep_own_version(self, buffer: Buffer) -> None:
        """Saves over the other version that the person was told of, which Undo brings back."""
        mine, told_of = buffer.text, buffer.on_disk
        buffer.look_at_disk()
        if buffer.on_disk == told_of:
            self.take_disk_version(buffer)
            self.replace(buffer, mine, f"Replacing {buffer.path.name} on disk")
        self.save(buffer)

    def _push(self, undoable: Undoable) -> None:
        self.done.append(undoable)
        self.undone.clear()
        self._open_run = None

    def _perform(self, undoable: Undoable) -> None:
        self._open_run = None
        for edit in undoable.edits:
            edit.buffer.look_at_disk()
            if fingerprint(edit.buffer.text) != edit.before:
                raise StepgraphError(f"{edit.buffer.path}: has changed on disk since that edit, so it was left alone.")
        texts = {edit.buffer: edit.splice.apply(edit.buffer.text) for edit in undoable.edits}
        to_write = {each: text for each, text in texts.items() if text != each.saved_text and each.was_once_saved(text)}
        # Typing can always be undone. If its file cannot be written, the text is simply unsaved.
        with suppress(*(() if undoable.is_gesture else (StepgraphError,))):
            if to_write:
                self._write(to_write)
        for buffer, text in texts.items():
            buffer.text = text

    def _write(self, texts: dict[Buffer, str]) -> None:
        self._commit(SourceChange("Save", tuple(buffer.change_to(text) for buffer, text in texts.items())))

    def _commit(self, change: SourceChange) -> None:
        apply_atomically(change)
        for file in change.files:
            self._note_written(self.open(file.path), file.after)

    def _put_back(self, buffer: Buffer) -> None:
        content = buffer.change_to(buffer.text).after
        try:
            buffer.path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(buffer.path, content)
        except OSError as error:
            raise StepgraphError(f"{buffer.path}: cannot be written ({error.strerror}). The text is kept.") from error
        self._note_written(buffer, content)

    def _note_written(self, buffer: Buffer, content: bytes) -> None:
        buffer.note_written(content)
        self.writes += 1
        self._open_run = None


def _goes_on(run: TextEdit, buffer: Buffer, key: Splice) -> bool:
    if run.buffer is not buffer or run.after != fingerprint(buffer.text):
        return False
    return key.start <= run.splice.start + len(run.splice.added) and run.splice.start <= key.end
