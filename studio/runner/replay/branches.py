"""From a branch of a thread to its transcript, and from what was played back to a thread."""

from contextlib import closing
from pathlib import Path

from engine.checkpoint.history import History
from engine.database import connect
from engine.worker.protocol.loading import Loaded
from engine.worker.protocol.settings import RunSettings
from engine.worker.transcripts.reading import read_transcript
from engine.worker.transcripts.transcript import Transcript
from studio.errors import StepgraphError
from studio.runner.history.catalogue import Catalogue
from studio.runner.history.housekeeping import Rows, inserting
from studio.runner.history.records import PastRun, new_thread_id, run_that_made

# What a test put in its store stays out of the project's.
_COPIED_TABLES = ("stepgraph_checkpoints", "stepgraph_progress", "stepgraph_calls", "stepgraph_call_parts")


def transcript_of(catalogue: Catalogue, thread: str, tip: str | None = None) -> Transcript:
    """Of the branch that ends at `tip`, or else of the one that ran last."""
    summary, latest = catalogue.thread(thread), catalogue.history.find(thread, "")
    if summary is None or latest is None:
        raise StepgraphError(f"There is no thread {thread!r}. `stepgraph history` lists the threads.")
    runs, tip = catalogue.runs(thread), tip or latest.checkpoint.id
    settings = {run.id: run.settings for run in runs}

    def settings_at(checkpoint: str) -> RunSettings:
        return settings[(run_that_made(runs, checkpoint) or runs[0]).id]

    failure = summary.failure if tip == latest.checkpoint.id else None
    # A recorded replay that stopped for want of a record has not failed in any way that the code could repeat.
    error = failure.message if failure and " has no record. " not in failure.message else ""
    return read_transcript(catalogue.history, summary.graph, thread, tip, settings_at, error)


def keep_as_thread(catalogue: Catalogue, played: Path, transcript: Transcript, title: str, loaded: Loaded) -> str:
    """Copies the steps that a play took into a new thread, and returns its id."""
    rows: Rows = {}
    with closing(connect(played)) as connection:
        scratch = History(connection)
        for table in _COPIED_TABLES:
            columns = scratch.columns(table)
            order = " ORDER BY serial" if "serial" in columns else ""
            found = scratch.query(f"SELECT {', '.join(columns)} FROM {table}{order}")
            rows[table] = [dict(zip(columns, row, strict=True)) for row in found]
        steps = [row.checkpoint for row in scratch.rows_since(transcript.thread, 0)[0] if not row.ns]
    if not steps:
        raise StepgraphError("The test failed before its first step, so there is no step to open.")
    with_input = {step.run for step in steps if step.source == "input"}
    settings = transcript.steps[min(len(steps), len(transcript.steps)) - 1].settings
    ids = dict.fromkeys(step.run for step in steps)
    runs = [PastRun(run, run in with_input, "stopped", settings=settings) for run in ids]
    thread = new_thread_id()
    statements = list(inserting(rows, thread))
    catalogue.add_past_runs(thread, transcript.graph, title, loaded.shape, loaded.code_version, runs, statements)
    return thread
