"""`stepgraph batch` and `stepgraph batches`."""

import json
import signal
import sys
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from engine.checkpoint.records import created_at
from engine.worker.protocol.settings import RunSettings
from studio.cli import INTERRUPTED
from studio.cli.loading import only_graph
from studio.cli.terminal import print_table, say, timestamp
from studio.errors import WrongCall
from studio.project.project import Project
from studio.runner.batches.comparing import can_be_compared, check_comparable, first_difference
from studio.runner.batches.exporting import check_export, export_batch, records_of
from studio.runner.batches.records import Batch, BatchRow, Tally
from studio.runner.batches.running import BatchRun, Order, Progress
from studio.runner.batches.storage import Batches
from studio.runner.history.catalogue import Catalogue
from studio.runner.overrides.presets import Presets
from studio.wording import shortened

_WIDEST = 60


@dataclass(frozen=True)
class OutputOptions:
    against: int | None
    output: Path | None
    as_json: bool

    def baseline_in(self, batches: Batches) -> Batch | None:
        return None if self.against is None else batches.numbered(self.against)


def run_batches(
    project: Project,
    graph: str | None,
    file: Path,
    presets: Sequence[str],
    at_once: int,
    seconds: float,
    how: OutputOptions,
) -> int:
    if len(presets) + (how.against is not None) > 2:
        raise WrongCall("Two batches are compared at a time: give two presets, or one and --against.")
    if how.output:
        check_export(how.output)
        if how.output.resolve() == file.resolve():
            raise WrongCall(f"--output would write over the inputs in {file.name}. Choose another file.")
    graph = only_graph(project, graph)
    with closing(Catalogue(project.history)) as catalogue:
        batches, saved = Batches(catalogue), Presets(catalogue.history)
        against = how.baseline_in(batches)
        # A lone file's graph has no name until it has loaded, but its presets know it.
        names = {*presets, *(name.rpartition("@")[0] for name in presets)}
        graph = graph or next((each.graph for each in saved.of() if each.name in names), None)
        chosen = [saved.named(graph or project.title, name).settings for name in presets] or [RunSettings()]
        made: list[Batch] = []
        for settings in chosen:
            batch, was_stopped = _carry_out(project, Order(graph, file, settings, at_once, seconds, against))
            made += filter(None, [batch])
            if was_stopped:
                break
        if made:
            _show(batches, made[-1], made[0] if len(made) > 1 else against, how)
        elif how.as_json:
            print("null")
        has_failures = any(row.status == "failed" for batch in made for row in batches.rows(batch))
    return INTERRUPTED if was_stopped else int(has_failures)


def continue_batch(project: Project, number: int, at_once: int, seconds: float, how: OutputOptions) -> int:
    if how.output:
        check_export(how.output)
    with closing(Catalogue(project.history)) as catalogue:
        batches = Batches(catalogue)
        batch, against = batches.numbered(number), how.baseline_in(batches)
        _, was_stopped = _carry_out(
            project, Order(batch.graph, batch, batch.settings, at_once, seconds, continues=True)
        )
        _show(batches, batch, against, how)
        return INTERRUPTED if was_stopped else int(any(row.status == "failed" for row in batches.rows(batch)))


def show_batches(project: Project, graph: str | None, number: int | None, deletes: bool, how: OutputOptions) -> None:
    with closing(Catalogue(project.history)) as catalogue:
        batches = Batches(catalogue)
        if number is None and (deletes or how.output or how.against is not None):
            raise WrongCall("Say which batch, by its number. With no options, `stepgraph batches` lists them.")
        if number is None:
            _list(batches, batches.of(graph)[::-1], how.as_json)
        elif deletes:
            batches.delete(batches.numbered(number))
            print(json.dumps({"deleted": number}) if how.as_json else f"Deleted batch {number}.")
        else:
            _show(batches, batches.numbered(number), how.baseline_in(batches), how)


def _carry_out(project: Project, order: Order) -> tuple[Batch | None, bool]:
    """The batch, if it got as far as to be one, and whether Ctrl+C stopped it."""
    run = BatchRun(project, order)
    batch: Batch | None = None
    tally = Tally()
    counted: dict[int, BatchRow] = {}

    def report(progress: Progress) -> None:
        nonlocal batch
        batch = progress.batch
        for row in progress.rows:
            # A continued batch reports a stopped row once as it stood, and again when it ends.
            if earlier := counted.pop(row.number, None):
                tally.add(earlier, -1)
            if row.has_ended:
                counted[row.number] = row
                tally.add(row)
        if sys.stderr.isatty():
            line = f"{batch.title}: {tally.ended:,} of {batch.size:,} · {tally}"
            print(f"\r{line:79.79}", end="", file=sys.stderr)

    usual = signal.signal(signal.SIGINT, lambda *_: run.stop())
    try:
        is_whole = run.carry_out(report)
    finally:
        signal.signal(signal.SIGINT, usual)
        if sys.stderr.isatty():
            print("\r".ljust(80), end="\r", file=sys.stderr)
    return batch, not is_whole


def _show(batches: Batches, batch: Batch, against: Batch | None, how: OutputOptions) -> None:
    if against:
        check_comparable(against, batch)
    if how.output:
        export_batch(batches, batch, against, how.output)
    if how.as_json:
        other = {"against": _summary(batches, against)} if against else {}
        print(json.dumps({**_summary(batches, batch), **other, "rows": list(records_of(batches, batch, against))}))
    elif against:
        _print_differences(batches, against, batch)
    else:
        rows = batches.rows(batch)
        # An export has the whole table, so only the rows that need somebody are shown beside it.
        table = [
            [row.number, row.status, _cut(row.given), _cut(row.outcome), f"{row.seconds:.3f}", row.tokens]
            for row in rows
            if row.status != "done" or not how.output
        ]
        if table:
            print_table(["row", "status", "input", "result", "seconds", "tokens"], table)
        say(f"{batch.title} ({batch.conditions}): {Tally(rows)}")
        if Tally(rows).unfinished:
            print(f"Run the rest with: stepgraph batch PROJECT --continue {batch.number}")
        if waiting := next((row for row in rows if row.status == "waiting"), None):
            print(f"Answer row {waiting.number} with: stepgraph run PROJECT --thread {waiting.thread} --resume JSON")


def _print_differences(batches: Batches, before: Batch, after: Batch) -> None:
    sides = [batches.rows(before), batches.rows(after)]
    pairs = [pair for pair in zip(*sides, strict=False) if can_be_compared(*pair)]
    found = [
        [new.number, _cut(new.given), difference]
        for old, new in pairs
        if (difference := first_difference(batches, old, new))
    ]
    if found:
        print_table(["row", "input", "first difference"], found)
    for batch, rows in zip((before, after), sides, strict=True):
        say(f"{batch.title} ({batch.conditions}): {Tally(rows)}")
    print(f"Rows that differ: {len(found):,} of {len(pairs):,}.")


def _list(batches: Batches, listed: Sequence[Batch], as_json: bool) -> None:
    if as_json:
        print(json.dumps([_summary(batches, each) for each in listed]))
    elif listed:
        table = [
            [each.number, _started(each), each.graph, each.file, each.conditions, Tally(batches.rows(each))]
            for each in listed
        ]
        print_table(["batch", "started", "graph", "file", "ran with", "rows"], table)
    else:
        print("There are no batches yet. `stepgraph batch` runs one.")


def _summary(batches: Batches, batch: Batch) -> dict[str, Any]:
    tally, settings = Tally(batches.rows(batch)), batch.settings
    spent = {"input_tokens": tally.input_tokens, "output_tokens": tally.output_tokens}
    return {
        "batch": batch.number,
        "started": _started(batch),
        "graph": batch.graph,
        "file": batch.file,
        "preset": f"{settings.preset}@{settings.version}" if settings.preset else None,
        "code_version": batch.code_version,
        "totals": {"rows": batch.size, "statuses": tally.statuses, "seconds": round(tally.seconds, 4), **spent},
    }


def _started(batch: Batch) -> str:
    return timestamp(created_at(batch.id))


def _cut(text: str) -> str:
    return shortened(text, _WIDEST)
