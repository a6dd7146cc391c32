"""The life of a worker that replays: load one graph with the network shut, then play each transcript it is sent."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import closing
from importlib import import_module
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import Any, NoReturn

from ...compat.hook import use_real_langgraph
from ...constants import START
from ..calls.hook import intercept
from ..connection import Connection, exit_worker, exiting_afterwards
from ..failures import describe_failure
from ..loading.loader import Loader
from ..output import Output
from ..protocol.loading import Load, LoadFailed
from ..protocol.replay import LoadForReplay, Play, Played
from ..protocol.wire import Request
from ..secrets import register_secret, rescan_secrets
from ..store.embedder import store_options
from ..transcripts.clocks import Clocks
from ..transcripts.document import as_text, document_of, transcript_in
from ..transcripts.generated_ids import track_generated_ids
from ..transcripts.likeness import Likeness
from ..transcripts.transcript import Step
from .offline import Offline
from .our_engine import OurEngine
from .player import Player, has_edit_inside
from .real_langgraph import RealLangGraph
from .records import Records


def replay(request: LoadForReplay, requests: Iterator[Request], connection: Connection, output: Output) -> NoReturn:
    plays: SimpleQueue[Play] = SimpleQueue()
    Thread(target=_listen, args=(requests, plays), daemon=True).start()
    load = Load(**request.load)
    try:
        graph = _LoadedGraph(request, load, output)
    except BaseException as error:
        output.send_all()
        connection.send(LoadFailed(describe_failure(error, Path(load.root))))
        exit_worker()
    while True:
        try:
            played = graph.play(plays.get())
        except Exception as error:
            played = Played(refusal=describe_failure(error, Path(load.root)).message)
        output.take(None)
        connection.send(played)


@exiting_afterwards()
def _listen(requests: Iterator[Request], plays: SimpleQueue[Play]) -> None:
    for request in requests:
        if isinstance(request, Play):
            plays.put(request)


class _LoadedGraph:
    def __init__(self, request: LoadForReplay, load: Load, output: Output) -> None:
        self._request, self._output, self._root = request, output, Path(load.root)
        self._loaded, self._offline = time.time(), Offline(self._root)
        os.chdir(load.root)
        if not request.is_live:
            self._offline.shut()
        track_generated_ids()
        intercept()
        loader = Loader(load)
        loader.prepare()
        if request.under_langgraph:
            use_real_langgraph()
            _require_langgraph()
            self._entry = getattr(loader.module_of(load.source), load.name or "")
        else:
            self._found = loader.load(load.source, load.name)
        self._store = store_options(load.store, loader.import_file)
        for name in filter(os.environ.get, request.hidden):
            register_secret(name, os.environ[name])
        rescan_secrets()
        self._offline.is_playing = True

    def play(self, play: Play) -> Played:
        transcript, is_live = transcript_in(play.transcript), self._request.is_live
        likeness = Likeness(Clocks(transcript.runs, transcript.utc_offset, self._loaded))
        records, self._offline.attempt = Records(transcript, likeness), None
        shared: dict[str, Any] = {"root": self._root, "store": self._store}
        steps, result = sum(map(_is_counted, transcript.steps)), None
        if self._request.under_langgraph:
            if any(map(has_edit_inside, transcript.steps)):
                return Played(refusal="This branch has an edit inside a subgraph, which cannot be made on LangGraph.")
            theirs = RealLangGraph(self._entry, transcript.thread, records, **shared)
            player = Player(transcript, likeness, records, self._offline, theirs, to_end=False)
            player.play(is_live=False)
            return Played(player.difference, steps, records.lent)
        ours = OurEngine(self._found, transcript, play.history, records, output=self._output, is_live=is_live, **shared)
        with closing(ours):
            player = Player(transcript, likeness, records, self._offline, ours, play.to_end)
            player.play(is_live=is_live)
            if play.to_end and not player.is_blocked:
                result = likeness.with_old_ids(as_text(document_of(ours.transcript())))
        live_calls, unread = records.unlent if is_live else 0, tuple(ours.store_reads.unread_in(transcript))
        return Played(player.difference, steps, records.lent, live_calls, result, unread=unread)


def _is_counted(step: Step) -> bool:
    return step.kind == "edit" or (step.kind == "step" and any(task.node != START for task in step.tasks))


def _require_langgraph() -> None:
    try:
        import_module("langgraph.graph")
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError("No module named 'langgraph'") from error
