"""A worker's life: load one graph, then carry out requests until the runner goes.

The user's code runs on the main thread, where signals and their module's SQLite connections work. Another thread
listens, so that Pause and Stop are heard during a run.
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
from .debugging.debugger import Debugger
from .editing.forms import config_keys_in, form_of, state_form
from .failures import describe_failure
from .host import Host
from .inquiries import answer_inquiries
from .line import Line, leave, listening
from .loading.describe import keys_of, shape_of
from .loading.factories import takes_config
from .loading.loader import Found, Loader
from .loading.preloading import Preloader
from .output import Output
from .protocol.inquiries import Inquiry, TryNode
from .protocol.loading import Imported, LibraryImport, Load, Loaded, LoadFailed, Preload, Rebuild, Spoiled
from .protocol.retracing import Retrace
from .protocol.running import EditState, MakeCall, Pause, Proceed, SetBreakpoints, StartRun, Stop
from .protocol.serving import Serve
from .protocol.wire import Request
from .secrets import look_again
from .store.embedder import store_options


def main() -> None:
    line = Line()
    mask_keys_of(os.environ.items())
    requests = line.requests()
    output = Output(line.send)
    output.install()
    preloader = Preloader(partial(_give_up, line))
    load = next(requests, None)
    if isinstance(load, Preload):
        os.chdir(load.root)
        preloader.import_ahead([LibraryImport(**each) for each in load.imports])
        load = next(requests, None)
    if isinstance(load, Serve):
        from .serving.main import serve

        serve(load, requests, line, output)
    if isinstance(load, Retrace):
        from .retracing.main import retrace

        retrace(load, requests, line, output)
    if not isinstance(load, Load):
        leave()
    os.chdir(load.root)
    debugger = Debugger(line.send, output, Path(load.root))
    Thread(target=debugger.report_progress, daemon=True).start()
    jobs: SimpleQueue[StartRun | EditState | TryNode | Rebuild] = SimpleQueue()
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
            line.send(Imported(imports))
        line.send(LoadFailed(describe_failure(error, loader.root), tuple(loader.sources)))
        leave()
    line.send(Imported(preloader.finish(has_loaded=True)))
    debugger.pauses.steps_of = host.steps_of
    look_again()
    output.take(None)
    line.send(loaded)
    Thread(target=answer_inquiries, args=(inquiries, host, line.send), daemon=True).start()
    while True:
        job = jobs.get()
        if isinstance(job, Rebuild):
            # Whatever the factory raises, it raises again in the run, and is reported there.
            with suppress(BaseException):
                rebuilt = _describe(found._replace(graph=host.rebuild(job)), loader)
                loaded = replace(rebuilt, code_version=loaded.code_version, context_schema=loaded.context_schema)
            line.send(loaded)
            continue
        ended = host.try_node(job) if isinstance(job, TryNode) else host.carry_out(job)
        output.take(None)
        debugger.send_now(ended)


def _give_up(line: Line) -> NoReturn:
    line.send(Spoiled())
    leave()


@listening()
def _listen(
    requests: Iterator[Request],
    debugger: Debugger,
    jobs: SimpleQueue[StartRun | EditState | TryNode | Rebuild],
    inquiries: SimpleQueue[Inquiry],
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
    graph, sources = found.graph, loader.sources
    program, whole_state = graph.program, graph.nodes[START].view
    forms = state_form(program, program.input), state_form(program, whole_state), form_of(graph.context_schema)
    keys = tuple(dict.fromkeys(keys_of(graph)))
    return Loaded(
        found.name,
        found.siblings,
        shape_of(graph),
        *forms,
        tuple(sources),
        loader.version_of(sources),
        platform.python_version(),
        () if ROOT in keys else keys,
        tuple(key for key in program.state.keys if program.state.reduces(key)),
        reads_settings=takes_config(found.entry),
        config_keys=config_keys_in(sources.values()),
    )
