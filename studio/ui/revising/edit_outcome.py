"""What an edit would lead to: the values that it changes, what runs next, and which questions stay open."""

from collections.abc import Callable, Iterator
from itertools import islice

from PySide6.QtWidgets import QWidget

from engine.checkpoint.differences import patched
from engine.worker.protocol.faults import ValuePath
from engine.worker.protocol.inquiries import EditTried
from studio.runner.threads.moment import Moment
from studio.runner.threads.tasks import names_of
from studio.ui.theme import code_font
from studio.ui.widgets.parts import STRETCH, button, column, paragraph, restyle, row
from studio.values.changes import align, same
from studio.values.children import children
from studio.values.preview import preview
from studio.values.revisions import path_title
from studio.values.tags import MISSING, Tree
from studio.wording import counted

_MOST_CHANGES = 5
_LONGEST_VALUE = 36


class EditOutcome(QWidget):
    def __init__(self, ask_routers: Callable[[], None]) -> None:
        super().__init__()
        self.changes, self.note = paragraph(tone="blue"), paragraph(role="quiet")
        self.changes.setFont(code_font(11))
        self.setAccessibleName("What the edit leads to")
        self.ask_button = button("Call the router now to find out", ask_routers, "link")
        self.ask_button.setToolTip("A router may call a model, so it is not called while you type.")
        self.setLayout(column(self.changes, self.note, row(self.ask_button, STRETCH), spacing=4))

    def say(self, text: str, *, is_fault: bool = False) -> None:
        self.changes.hide()
        self.ask_button.hide()
        self.note.setText(text)
        self.setVisible(bool(text))
        restyle(self.note, role="error" if is_fault else "quiet")

    def show_trial(self, moment: Moment, tried: EditTried) -> None:
        self.say(" ".join([_what_runs(moment, tried), *_what_is_asked(moment, tried)]))
        lines = list(islice(_differences(moment.values, patched(moment.values, tried.change), ()), _MOST_CHANGES + 1))
        lines[_MOST_CHANGES:] = ["and more"] if len(lines) > _MOST_CHANGES else []
        self.changes.setText("\n".join(lines) or "No value changes.")
        self.changes.show()
        self.ask_button.setVisible(bool(tried.unasked))


def _differences(old: Tree, new: Tree, path: ValuePath) -> Iterator[str]:
    if old is MISSING:
        yield f"+ {path_title(path)}: {preview(new, _LONGEST_VALUE)}"
    elif new is MISSING:
        yield f"− {path_title(path)}: {preview(old, _LONGEST_VALUE)}"
    elif children(new) is None or type(children(old)) is not type(children(new)):
        yield f"{path_title(path)}: {preview(old, _LONGEST_VALUE // 2)} → {preview(new, _LONGEST_VALUE)}"
    else:
        for name, before, after in align(old, new):
            if not same(before, after):
                yield from _differences(before, after, (*path, name))


def _what_runs(moment: Moment, tried: EditTried) -> str:
    after = names_of([(node,) for node in tried.next])
    if tried.unasked:
        return f"Next: {f'{after}, and ' if after else ''}what the router chooses when you apply."
    before = names_of(
        [task.path for task in moment.pending if task.path[:-1] == moment.step.path and task.status != "ran"]
    )
    instead = f", in place of {before}" if before and before != after else ""
    return f"Next: {after or 'the end'}{instead}."


def _what_is_asked(moment: Moment, tried: EditTried) -> Iterator[str]:
    staying = set(tried.open_questions)
    # A fork runs its tasks afresh, so they ask again.
    questions = [] if moment.step.outcome else moment.questions
    for stays, one, several in ((True, "stays open", "stay open"), (False, "is dropped", "are dropped")):
        if askers := [task.path for task, question in questions if (question.id in staying) == stays]:
            yield f"{counted(len(askers), 'question')} from {names_of(askers)} {one if len(askers) == 1 else several}."
