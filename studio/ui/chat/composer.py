"""The box in which a message is written, with the images that go with it."""

from base64 import b64encode
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QBuffer, QByteArray, QMimeData, QMimeDatabase, Qt, Signal
from PySide6.QtGui import QImageWriter, QKeyEvent, QPixmap
from PySide6.QtWidgets import QFileDialog, QWidget

from studio.ui.file_names import path_from_qt
from studio.ui.theme import text_font
from studio.ui.widgets.parts import STRETCH, button, column, holder, label, replace_contents, row
from studio.ui.widgets.pictures import FORMATS, LARGEST_FILE, thumbnail
from studio.ui.widgets.text_box import TextBox
from studio.values.content import Part, image_at


class MessageBox(TextBox):
    """Enter sends, however many lines there are, and Shift+Enter starts another."""

    escaped = Signal()
    recalled = Signal()
    """Up was pressed with nothing written."""
    image_pasted = Signal(bytes)
    file_dropped = Signal(Path)

    def __init__(self) -> None:
        super().__init__(text_font(), one_line=True)
        self.setAccessibleName("Message")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        is_shifted = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and not is_shifted:
            self.entered.emit()
        elif event.key() == Qt.Key.Key_Escape:
            self.escaped.emit()
        elif event.key() == Qt.Key.Key_Up and self.document().isEmpty():
            self.recalled.emit()
        else:
            super().keyPressEvent(event)

    def canInsertFromMimeData(self, source: QMimeData) -> bool:
        return source.hasImage() or super().canInsertFromMimeData(source)

    def insertFromMimeData(self, source: QMimeData) -> None:
        if files := [url.toLocalFile() for url in source.urls() if url.isLocalFile()]:
            for file in files:
                self.file_dropped.emit(Path(file))
        elif source.hasImage() and not source.hasText():
            png = QBuffer()
            QImageWriter(png, b"png").write(source.imageData())
            self.image_pasted.emit(bytes(png.data().data()))
        else:
            super().insertFromMimeData(source)


class Composer(QWidget):
    refused = Signal(str)
    rewriting_ended = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.box = MessageBox()
        self.images: list[str] = []
        """Their addresses, which for those attached here hold the image itself."""
        self._put_aside: tuple[str, list[str]] | None = None
        note = label("Editing your message. Enter sends it as a branch.", "quiet")
        note.setMinimumWidth(1)
        self._banner = holder(row(note, STRETCH, button("Cancel", self.end_rewriting, "flat")))
        self._banner.hide()
        self._chips = row(spacing=4)
        self.setLayout(column(self._banner, row(self._chips, STRETCH), self.box, spacing=4))
        self.box.escaped.connect(self.end_rewriting)
        self.box.image_pasted.connect(lambda data: self._attach(data, "The pasted image"))
        self.box.file_dropped.connect(self.attach_file)

    @property
    def is_empty(self) -> bool:
        return not (self.box.text().strip() or self.images)

    def begin_rewriting(self, parts: Sequence[Part]) -> None:
        """What was being written comes back afterwards."""
        self._put_aside = self._put_aside or (self.box.text(), self.images)
        images = [
            _address_of(part.text) if part.kind == "image" else part.text
            for part in parts
            if part.kind in ("image", "link")
        ]
        self._fill("\n".join(part.text for part in parts if part.kind == "text"), images)
        self._banner.show()
        self.box.setFocus()

    def end_rewriting(self) -> None:
        if self._put_aside:
            self._fill(*self._put_aside)
            self._put_aside = None
            self._banner.hide()
            self.rewriting_ended.emit()

    def clear(self) -> None:
        self._fill("", [])
        self.end_rewriting()

    def choose_image(self) -> None:
        kinds = "Images (*.png *.jpg *.jpeg *.gif *.webp)"
        if file := QFileDialog.getOpenFileName(self, "Attach an image", "", kinds)[0]:
            self.attach_file(path_from_qt(file))

    def attach_file(self, file: Path) -> None:
        try:
            with file.open("rb") as opened:
                self._attach(opened.read(LARGEST_FILE + 1), file.name)
        except OSError as error:
            self.refused.emit(f"{file.name} cannot be read: {error.strerror}.")

    def _attach(self, data: bytes, name: str) -> None:
        if len(data) > LARGEST_FILE:
            self.refused.emit(f"{name} is over {LARGEST_FILE // 10**6} MB. Attach a smaller copy.")
        elif thumbnail(base64 := b64encode(data).decode(), 64) is None:
            self.refused.emit(f"{name} is not an image that can be attached. Use one of: {', '.join(FORMATS)}.")
        else:
            self._show_images([*self.images, _address_of(base64)])

    def _fill(self, text: str, images: list[str]) -> None:
        self.box.setPlainText(text)
        self.box.moveCursor(self.box.textCursor().MoveOperation.End)
        self._show_images(images)

    def _show_images(self, images: list[str]) -> None:
        self.images = images
        replace_contents(self._chips, *map(self._chip, range(len(images))))

    def _chip(self, index: int) -> QWidget:
        def remove() -> None:
            self.box.setFocus()
            self._show_images(self.images[:index] + self.images[index + 1 :])

        chip, part = button("×", remove), image_at(self.images[index])
        chip.setAccessibleName(f"Remove image {index + 1}")
        if part.kind == "image" and (image := thumbnail(part.text, 64)):
            chip.setIcon(QPixmap.fromImage(image))
        return chip


def _address_of(base64: str) -> str:
    kind = QMimeDatabase().mimeTypeForData(QByteArray.fromBase64(base64[:64].encode(errors="replace"))).name()
    return f"data:{kind};base64,{base64}"
