"""What a person can do with many inputs."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QFileDialog

from engine.checkpoint.records import created_at
from engine.worker.protocol.settings import RunSettings
from studio.runner.batches.records import Batch
from studio.runner.batches.running import Order
from studio.runner.batches.storage import Batches
from studio.runner.overrides.presets import Preset, Presets
from studio.ui.actions import Command
from studio.ui.file_names import path_from_qt
from studio.ui.widgets.form import InvalidForm
from studio.ui.widgets.picker import Choice, Picker
from studio.ui.wording import age, duration

if TYPE_CHECKING:
    from studio.ui.workspace import Workspace

_Use = Callable[["Workspace"], object]

_ROWS_AT_ONCE = (1, 2, 4, 8, 16, 32, 64)
_TIME_LIMITS = (10, 30, 60, 300, 1_800, 7_200)


def run_batch(
    w: "Workspace", source: Path | Batch, settings: RunSettings | None = None, *, continues: bool = False
) -> None:
    """With no settings, it takes those of the Input tab. One that is run again is shown beside the first."""
    with suppress(InvalidForm):
        settings = w.input.settings.choice.for_run(settings) if settings else w.input.settings.take()
        if w.editing.documents.save_all():
            own, against = w.session.settings, source if isinstance(source, Batch) and not continues else None
            w.batch.reveal(w.bottom_tabs)
            w.batch.controller.start(
                Order(w.session.runner.graph, source, settings, own.rows_at_once, own.row_seconds, against, continues)
            )
            w.batch.table.setFocus()


def _choose_file(w: "Workspace") -> None:
    kinds = "Inputs (*.jsonl *.ndjson *.csv *.tsv)"
    if file := QFileDialog.getOpenFileName(w, "Run a file of inputs", str(w.session.project.root), kinds)[0]:
        run_batch(w, path_from_qt(file))


def _run_again(w: "Workspace") -> None:
    assert w.batch.controller.shown
    batch, runner = w.batch.controller.shown.batch, w.session.runner
    again = partial(run_batch, w, batch)

    def offer(presets: list[Preset]) -> None:
        choices = [
            Choice("The same settings", batch.settings.title, partial(again, batch.settings)),
            *(Choice(each.name, f"preset, v{each.version}", partial(again, each.settings)) for each in presets),
            Choice("The settings in the Input tab", w.input.settings.choice.settings.title, again),
        ]
        Picker(w.window(), "Run these inputs on today's code, with…", choices)

    w.session.in_history(lambda: Presets(runner.catalogue.history).of(runner.graph), offer)


def _continue(w: "Workspace") -> None:
    assert w.batch.controller.shown
    run_batch(w, w.batch.controller.shown.batch, w.batch.controller.shown.batch.settings, continues=True)


def _choose_batch(w: "Workspace", beside: Batch | None = None) -> None:
    """One to show, or to compare with the one on show."""

    def show(batch: Batch) -> None:
        w.batch.controller.show(beside or batch, batch if beside else None)
        w.batch.table.setFocus()

    def offer(batches: list[Batch]) -> None:
        choices = [
            Choice(
                f"{each.title} · {each.file}", f"{each.conditions} · {age(created_at(each.id))}", partial(show, each)
            )
            for each in batches
            if not beside or (each.inputs == beside.inputs and each.id != beside.id)
        ]
        if choices:
            Picker(w.window(), "Compare with…" if beside else "Show a batch", choices)
        elif beside:
            w.batch.notices.complain("No other batch ran these inputs.", ("Run them again…", partial(_run_again, w)))

    w.batch.reveal(w.bottom_tabs)
    w.session.in_history(lambda: Batches(w.session.runner.catalogue).of(w.session.runner.graph), offer)


def _compare(w: "Workspace") -> None:
    assert w.batch.controller.shown
    _choose_batch(w, w.batch.controller.shown.batch)


def _export(w: "Workspace") -> None:
    assert w.batch.controller.shown
    suggestion = w.session.project.root / f"batch-{w.batch.controller.shown.batch.number}.csv"
    if file := QFileDialog.getSaveFileName(w, "Export the batch", str(suggestion), "Tables (*.csv *.jsonl)")[0]:
        w.batch.controller.export(path_from_qt(file))


def _delete(w: "Workspace") -> None:
    w.batch.reveal(w.bottom_tabs)
    w.batch.ask_to_delete()


def _choose_limit(field: str, prompt: str, values: tuple[int, ...], word: Callable[[int], str], w: "Workspace") -> None:
    own = w.session.settings
    choices = [
        Choice(word(each), "in use" if each == getattr(own, field) else "", partial(setattr, own, field, each))
        for each in values
    ]
    Picker(w.window(), prompt, choices)


def _can_start(w: "Workspace") -> bool:
    return bool(w.session.runner.loaded) and not w.batch.controller.run


def _command(
    key: str, text: str, perform: _Use, applies: _Use = lambda w: True, short: str = ""
) -> "Command[Workspace]":
    return Command(key, "Test/Batch", text, perform, applies=applies, short_text=short)


# fmt: off
BATCH_COMMANDS: "tuple[Command[Workspace], ...]" = (
    Command("run_batch", "Test/inputs", "Run a file of inputs…", _choose_file, applies=_can_start),
    _command("run_batch_again", "Run the batch again…", _run_again,
             lambda w: _can_start(w) and w.batch.controller.shown, "Run again…"),
    _command("continue_batch", "Continue the batch", _continue,
             lambda w: _can_start(w) and w.batch.controller.is_unfinished, "▶ Continue"),
    _command("stop_batch", "Stop the batch", lambda w: w.batch.controller.stop(), lambda w: w.batch.controller.run,
             "■ Stop"),
    _command("show_batch", "Show an earlier batch…", _choose_batch, lambda w: w.session.runner.graph),
    _command("compare_batches", "Compare the batch with…", _compare, lambda w: w.batch.controller.shown, "Compare…"),
    _command("stop_comparing_batches", "Show the batch alone", lambda w: w.batch.controller.stop_comparing(),
             lambda w: w.batch.controller.other),
    _command("open_row", "Open the row as a thread", lambda w: w.batch.open_row(w.batch.controller.shown),
             lambda w: w.batch.row_in(w.batch.controller.shown)),
    _command("open_other_row", "Open the row of the batch beside it",
             lambda w: w.batch.open_row(w.batch.controller.other), lambda w: w.batch.row_in(w.batch.controller.other)),
    _command("export_batch", "Export the batch…", _export, lambda w: w.batch.controller.shown),
    _command("batch_rows_at_once", "Rows at once…",
             partial(_choose_limit, "rows_at_once", "How many rows to run at once", _ROWS_AT_ONCE, str)),
    _command("batch_time_limit", "Time limit for a row…",
             partial(_choose_limit, "row_seconds", "How long a row may take", _TIME_LIMITS, duration)),
    _command("delete_batch", "Delete the batch…", _delete,
             lambda w: w.batch.controller.shown not in (None, w.batch.controller.running)),
)
# fmt: on
