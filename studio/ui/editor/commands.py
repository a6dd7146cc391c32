"""What a person can ask about the files: saving, the shared undo stack, and the code pane."""

import sys
from typing import TYPE_CHECKING

from studio.ui.actions import Command

if TYPE_CHECKING:
    from studio.ui.workspace import Workspace

_Work = Command["Workspace"]


def _can_find_again(w: "Workspace") -> bool:
    return w.stage.code.isVisible()


# fmt: off
CODE_COMMANDS = (
    _Work("save", "File/code", "Save", lambda w: w.editing.documents.save_all(), "Ctrl+S",
          lambda w: w.editing.documents.files.unsaved),
    _Work("discard", "File/code", "Discard this file's unsaved text", lambda w: w.stage.code.discard(), "",
          lambda w: w.stage.code.buffer and w.stage.code.buffer.is_unsaved),
    _Work("go_to_file", "File/code", "Go to a file…", lambda w: w.stage.code.choose_file(), "Ctrl+P"),
    _Work("open_externally", "File/code", "Open in external editor", lambda w: w.stage.code.open_externally(),
          "Ctrl+Shift+E"),

    _Work("undo", "Edit/undo", "Undo", lambda w: w.editing.documents.undo(), "Ctrl+Z",
          lambda w: w.editing.documents.files.done and w.editing.is_settled),
    _Work("redo", "Edit/undo", "Redo", lambda w: w.editing.documents.redo(), "Ctrl+Shift+Z",
          lambda w: w.editing.documents.files.undone and w.editing.is_settled),

    _Work("find", "Edit/code", "Find in the code", lambda w: w.stage.code.begin_find(), "Ctrl+F"),
    _Work("find_next", "Edit/code", "Find next", lambda w: w.stage.code.find_bar.next(), "F3", _can_find_again),
    _Work("find_previous", "Edit/code", "Find previous", lambda w: w.stage.code.find_bar.previous(), "Shift+F3",
          _can_find_again),
    # On macOS, Qt's Ctrl is Command, where Space opens Spotlight.
    _Work("complete", "Edit/code", "Complete the name", lambda w: w.stage.code.complete(),
          "Meta+Space" if sys.platform == "darwin" else "Ctrl+Space", lambda w: w.stage.code.can_type),
    _Work("comment", "Edit/code", "Comment or uncomment", lambda w: w.stage.code.edit.toggle_comment(), "Ctrl+/",
          lambda w: w.stage.code.can_type),
)
# fmt: on
