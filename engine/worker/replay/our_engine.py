"""Plays on the engine, just as the debugger runs a thread, but in a history of its own."""

from __future__ import annotations

import json
from base64 import b64decode
from bisect import bisect
from collections.abc import Callable, Sequence
from pathlib import Path
from threading import Lock
from typing import Any

from ...checkpoint import call_log, store_log
from ...checkpoint.decoder import decode
from ...checkpoint.records import Tree, new_checkpoint_id
from ...checkpoint.store_log import OUTSIDE, StoreLog, StoreWrite
from ...pregel.drivers import Call, Stopped
from ...pregel.loop import Run
from ..debugging.debugger import Debugger
from ..host import Host
from ..loading.loader import Found
from ..output import Output
from ..protocol.faults import Failure
from ..protocol.running import CallMode, EditState, MakeCall, StartRun
from ..protocol.settings import RunSettings
from ..transcripts.reading import BranchReader, read_transcript
from ..transcripts.transcript import Item, Step, Transcript
from .player import Watch
from .records import Records
from .store_reads import StoreReads


class _StepObserver(Debugger):
    at_checkpoint: Callable[[Run], None]

    def before_step(self, run: Run) -> Call | None:
        super().before_step(run)
        self.at_checkpoint(run)
        return None


class OurEngine:
    sees_all = True

    def __init__(
        self,
        found: Found,
        transcript: Transcript,
        history: str,
        records: Records,
        *,
        root: Path,
        output: Output,
        store: dict[str, Any],
        is_live: bool,
    ) -> None:
        self._graph, self._thread, self._is_live = transcript.graph, transcript.thread, is_live
        self._debugger = _StepObserver(lambda event: None, output, root)
        self._debugger.at_checkpoint, self._debugger.lender = self._at_checkpoint, records
        self._host = Host(found.graph, history, self._debugger, store, found.entry)
        self._history, self.store_reads = self._host.history, StoreReads()
        self._host.store.on_batch = self.store_reads.note
        self._history.create((*store_log.SCHEMA, *call_log.SCHEMA))
        self._reader, self._lock = BranchReader(self._history, self._thread), Lock()
        self._read_to: str | None = None
        self._edited_inside: tuple[str, str] | None = None
        self._settings: list[tuple[str, RunSettings]] = []
        self._error = ""

    def put(self, items: Sequence[Item]) -> None:
        StoreLog(self._history).append(
            StoreWrite(OUTSIDE, new_checkpoint_id(), "", "[]", json.dumps(list(place)), text, dims, b64decode(vectors))
            for place, value, dims, vectors in items
            for text in [None if value is None else json.dumps(value)]
        )

    def run(
        self, settings: RunSettings, input: Sequence[Tree], answers: dict[str, Tree], watch: Watch
    ) -> Failure | None:
        ns, checkpoint = self._edited_inside or ("", None)
        self._edited_inside = None
        resume = [{id: decode(answer) for id, answer in answers.items()}] if answers else []
        mode: CallMode = "ask" if self._is_live else "recorded"
        job = StartRun(self._thread, [*map(decode, input)], resume, checkpoint, ns, settings, calls=mode)
        return self._carry_out(job, watch)

    def edit(
        self, settings: RunSettings, values: Tree, as_node: str | None, inside: Step | None, watch: Watch
    ) -> Failure | None:
        ns, checkpoint = inside.end if inside else ("", None)
        failure = self._carry_out(EditState(self._thread, values, checkpoint, ns, settings, as_node), watch)
        if ns and (edited := self._history.find(self._thread, ns)):
            self._edited_inside = ns, edited.checkpoint.id
        return failure

    def halt(self, failure: Failure | None) -> Step | None:
        tip, error = self._tip(), failure.message if failure else ""
        return self._reader.aside().halt_at(tip, error, is_wanted=True) if tip else None

    def transcript(self) -> Transcript:
        def settings_at(checkpoint: str) -> RunSettings:
            return self._settings[bisect(self._settings, checkpoint, key=lambda each: each[0]) - 1][1]

        return read_transcript(self._history, self._graph, self._thread, self._tip() or "", settings_at, self._error)

    def close(self) -> None:
        self._history.connection.close()

    def _carry_out(self, job: StartRun | EditState, watch: Watch) -> Failure | None:
        self._watch = watch
        self._settings.append((new_checkpoint_id(), job.settings))
        self._debugger.begin(job if isinstance(job, StartRun) else None)
        if self._is_live:
            self._debugger.unrecorded.make(MakeCall())
        ended = self._host.carry_out(job)
        self._report_steps()
        failure = Failure(str(ended.misanswered[1])) if ended.misanswered else ended.failure
        self._error = failure.message if failure else ""
        return failure

    def _at_checkpoint(self, run: Run) -> None:
        with self._lock:
            if run.outer:
                is_held = run.journal is not None and self._watch.is_held_inside(self._standing)
            else:
                is_held = not self._report_steps()
        if is_held:
            raise Stopped

    def _standing(self) -> Step | None:
        self._reader.refresh()
        return self.halt(None)

    def _report_steps(self) -> bool:
        self._reader.refresh()
        tip, after = self._tip(), self._read_to
        self._read_to = tip
        # The halt before an input or an edit has been reported as the run came to it.
        steps = [step for step in self._reader.steps_to(tip, after) if step.kind != "halt"] if tip else []
        # Each step is reported, even after one at which the run is to stop.
        go_on = [self._watch.took(step) for step in steps]
        return all(go_on)

    def _tip(self) -> str | None:
        latest = self._history.find(self._thread, "")
        return latest.checkpoint.id if latest else None
