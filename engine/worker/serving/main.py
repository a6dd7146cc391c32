"""A serving worker's life: load every graph, then execute runs and answer queries, each as a task of one event loop.

Async nodes run on that loop, and sync ones on threads.
"""

from __future__ import annotations

import asyncio
import os
from collections.abc import Coroutine, Iterator
from contextlib import suppress
from dataclasses import replace
from threading import Thread
from typing import Any, NoReturn

from ...pregel.job_pools import shared_executor
from ..calls.hook import intercept
from ..calls.switch import switches
from ..connection import Connection, exit_worker, exiting_afterwards
from ..event_loops import main_loop
from ..failures import describe_failure
from ..loading.loader import Loader
from ..output import Output
from ..protocol.loading import LoadFailed
from ..protocol.serving import CancelRun, ExecuteRun, Query, Serve, Serving
from ..protocol.wire import Request
from ..secrets import rescan_secrets
from ..transcripts.generated_ids import ids_made_in, track_generated_ids
from .execution import RunExecution, record_call
from .graphs import Graphs
from .queries import answer_query


def serve(request: Serve, requests: Iterator[Request], connection: Connection, output: Output) -> NoReturn:
    os.chdir(request.root)
    loop = main_loop()
    # asyncio's own has only a few threads, and runs of sync nodes would queue for them.
    loop.set_default_executor(shared_executor())
    runs: dict[str, RunExecution] = {}
    tasks: set[asyncio.Task[None]] = set()

    def begin(work: Coroutine[Any, Any, None]) -> None:
        tasks.add(task := loop.create_task(work))
        task.add_done_callback(tasks.discard)

    async def execute(id: str) -> None:
        started = loop.time()
        ended = replace(await runs[id].execute(), seconds=loop.time() - started)
        if request.batch:
            ended = replace(ended, made_ids=ids_made_in(f"{ended.output} {ended.error}"))
        del runs[id]
        output.take(None)
        connection.send(ended)

    async def answer(query: Query) -> None:
        connection.send(await answer_query(graphs, query))

    def take(request: Request) -> None:
        match request:
            case ExecuteRun():
                runs[request.id] = RunExecution(request, graphs, connection.send, output)
                begin(execute(request.id))
            case CancelRun() if request.id in runs:
                runs[request.id].cancel()
            case Query():
                begin(answer(request))

    @exiting_afterwards()
    def listen() -> None:
        for request in requests:
            loop.call_soon_threadsafe(take, request)

    Thread(target=listen, daemon=True).start()
    if request.batch:
        track_generated_ids()
    intercept()
    switches.append(record_call)
    loader = Loader(request)
    try:
        graphs = Graphs(request, loader)
    except BaseException as error:
        output.send_all()
        connection.send(LoadFailed(describe_failure(error, loader.root)))
        exit_worker()
    rescan_secrets()
    output.take(None)
    connection.send(Serving(graphs.described))
    while True:
        # A node that calls sys.exit in a task of its own stops the loop. Only its run should fail.
        with suppress(SystemExit):
            loop.run_forever()
