"""One file's text as it stands in the window, and how that relates to the disk."""

from hashlib import sha256
from pathlib import Path

from studio.errors import StepgraphError
from studio.source.change import FileChange
from studio.text.exact import decode, encode


class Buffer:
    def __init__(self, path: Path) -> None:
        self.path, self.text = path, ""
        self.saved: bytes | None = None
        """The version on disk that the text began from, and the only one that a save may replace."""
        self.saved_text = ""
        self.on_disk: bytes | None = None
        """None for a file that is gone or cannot be read."""
        self.trouble = ""
        """Why the version on disk cannot be shown."""
        self._once_saved: set[bytes] = set()
        self.look_at_disk()

    @property
    def is_unsaved(self) -> bool:
        return self.text != self.saved_text

    @property
    def is_in_conflict(self) -> bool:
        return self.on_disk is not None and self.saved is not None and self.on_disk != self.saved

    @property
    def is_deleted(self) -> bool:
        return self.saved is not None and not self.path.exists()

    def look_at_disk(self) -> None:
        """Follows the file, unless that would lose unsaved text."""
        try:
            self.on_disk, self.trouble = self.path.read_bytes(), ""
            theirs = self.text_on_disk()
        except FileNotFoundError:
            self.on_disk, self.trouble = None, f"{self.path} does not exist. It may have been moved or deleted."
        except OSError as error:
            self.on_disk, self.trouble = None, f"{self.path} cannot be read: {error.strerror}."
        except StepgraphError as error:
            self.trouble = str(error)
        else:
            if self.on_disk != self.saved and self.text in (self.saved_text, theirs):
                self.text = theirs
                self.begin_from(self.on_disk)

    def text_on_disk(self) -> str:
        return decode(self.on_disk or b"", self.path)

    def begin_from(self, version: bytes) -> None:
        """Takes up a version that someone else wrote. No undo may write an earlier one over it."""
        self.saved, self.saved_text = version, decode(version, self.path)
        self._once_saved = {fingerprint(self.saved_text)}

    def was_once_saved(self, text: str) -> bool:
        return fingerprint(text) in self._once_saved

    def change_to(self, text: str) -> FileChange:
        return FileChange(self.path, self.saved or b"", encode(text, self.path))

    def note_written(self, content: bytes) -> None:
        self.saved = self.on_disk = content
        self.text = self.saved_text = decode(content, self.path)
        self.trouble = ""
        self._once_saved.add(fingerprint(self.text))


def fingerprint(text: str) -> bytes:
    return sha256(text.encode(errors="surrogatepass")).digest()
