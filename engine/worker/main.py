"""The worker's entry point. The first request says whether it debugs one graph, serves many runs, or replays.

A debugging worker loads its graph, and then works until the runner's pipe closes. The user's code runs on the main
thread, where signals and their module's SQLite connections work. Three other threads stay responsive during a run:
one reads requests, so that Pause and Stop get through, one answers inquiries, and one reports progress.
"""

from __future__ import annotations

import os
import platform
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import NoReturn

from ..checkpoint.masks import mask_keys_of
from ..constants import ROOT, START
from .calls.hook import intercept
from .connection import Connection, exit_worker, exiting_afterwards
from .debugging.debugger import Debugger
from .editing.forms import config_keys_in, form_of, state_form
from .failures import describe_failure
from .host import Host
from .inquiries import answer_inquiries
from .loading.describe import keys_of, shape_of
from .loading.factories import takes_config
from .loading.loader import Found, Loader
from .loading.preloading import Preloader
from .output import Output
from .protocol.inquiries import Inquiry, TryNode
from .protocol.loading import Imported, LibraryImport, Load, Loaded, LoadFailed, Preload, PreloadRejected, Rebuild
from .protocol.replay import LoadForReplay
from .protocol.running import EditState, MakeCall, Pause, Proceed, SetBreakpoints, StartRun, Stop
from .protocol.serving import Serve
from .protocol.wire import Request
from .secrets import rescan_secrets
from .store.embedder import store_options

_Job = StartRun | EditState | TryNode | Rebuild
"""A request that runs the user's code, and so waits for the main thread."""


def main() -> None:
    connection = Connection()
    mask_keys_of(os.environ.items())
    requests = connection.requests()
    output = Output(connection.send)
    output.install()
    preloader = Preloader(partial(_reject_preload, connection))
    load = next(requests, None)
    if isinstance(load, Preload):
        os.chdir(load.root)
        preloader.import_ahead([LibraryImport(**each) for each in load.imports])
        load = next(requests, None)
    if isinstance(load, Serve):
        from .serving.main import serve

        serve(load, requests, connection, output)
    if isinstance(load, LoadForReplay):
        from .replay.main import replay

        replay(load, requests, connection, output)
    if isinstance(load, Load):
        _debug(load, requests, connection, output, preloader)
    exit_worker()


def _debug(
    load: Load, requests: Iterator[Request], connection: Connection, output: Output, preloader: Preloader
) -> NoReturn:
    os.chdir(load.root)
    debugger = Debugger(connection.send, output, Path(load.root))
    Thread(target=debugger.report_progress, daemon=True).start()
    jobs: SimpleQueue[_Job] = SimpleQueue()
    inquiries: SimpleQueue[Inquiry] = SimpleQueue()
    Thread(target=_listen, args=(requests, debugger, jobs, inquiries), daemon=True).start()

    intercept()
    loader = Loader(load)
    try:
        preloader.begin()
        loader.prepare()
        found = loader.load(load.source, load.name)
        store = store_options(load.store, loader.import_file)
        host = Host(found.graph, load.history, debugger, store, found.entry)
        loaded = _describe(found, loader)
    except BaseException as error:
        output.send_all()
        if imports := preloader.finish(has_loaded=False):
            connection.send(Imported(imports))
        connection.send(LoadFailed(describe_failure(error, loader.root), tuple(loader.sources)))
        exit_worker()
    connection.send(Imported(preloader.finish(has_loaded=True)))
    debugger.pauses.steps_of = host.steps_of
    rescan_secrets()
    output.take(None)
    connection.send(loaded)
    Thread(target=answer_inquiries, args=(inquiries, host, connection.send), daemon=True).start()
    while True:
        job = jobs.get()
        if isinstance(job, Rebuild):
            # Whatever the factory raises, it raises again in the run, and is reported there.
            with suppress(BaseException):
                rebuilt = _describe(found._replace(graph=host.rebuild(job)), loader)
                loaded = replace(rebuilt, code_version=loaded.code_version, context_schema=loaded.context_schema)
            connection.send(loaded)
            continue
        ended = host.try_node(job) if isinstance(job, TryNode) else host.carry_out(job)
        output.take(None)
        debugger.send_now(ended)


def _reject_preload(connection: Connection) -> NoReturn:
    connection.send(PreloadRejected())
    exit_worker()


@exiting_afterwards()
def _listen(
    requests: Iterator[Request], debugger: Debugger, jobs: SimpleQueue[_Job], inquiries: SimpleQueue[Inquiry]
) -> None:
    for request in requests:
        match request:
            case StartRun() | EditState():
                # Here, not on the main thread, so that a Stop which follows at once is not forgotten.
                debugger.begin(request if isinstance(request, StartRun) else None)
                jobs.put(request)
            case TryNode() | Rebuild():
                jobs.put(request)
            case SetBreakpoints(breakpoints):
                debugger.pauses.set_breakpoints(breakpoints)
            case Proceed():
                debugger.pauses.proceed(request)
            case MakeCall():
                debugger.unrecorded.make(request)
            case Pause():
                debugger.pauses.pause()
            case Stop():
                debugger.pauses.stop()
                debugger.unrecorded.stop()
            case _ if isinstance(request, Inquiry):
                inquiries.put(request)


def _describe(found: Found, loader: Loader) -> Loaded:
    graph, program, sources = found.graph, found.graph.program, loader.sources
    keys = tuple(dict.fromkeys(keys_of(graph)))
    return Loaded(
        name=found.name,
        siblings=found.siblings,
        shape=shape_of(graph),
        input_schema=state_form(program, program.input),
        state_schema=state_form(program, graph.nodes[START].view),
        context_schema=form_of(graph.context_schema),
        files=tuple(sources),
        code_version=loader.version_of(sources),
        python=platform.python_version(),
        keys=() if ROOT in keys else keys,
        reduced_keys=tuple(key for key in program.state.keys if program.state.reduces(key)),
        reads_settings=takes_config(found.entry),
        config_keys=config_keys_in(sources.values()),
    )
