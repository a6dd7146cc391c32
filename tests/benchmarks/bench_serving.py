"""`stepgraph serve` beside `langgraph dev`, on loopback. STEPGRAPH_BENCH_LANGGRAPH names the peer's `langgraph`."""

import asyncio
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from statistics import median

from tests.projects import write_graph, write_manifest

from .records import LANGGRAPH, OURS, TUNED, Benchmark, Line

VARIABLE = "STEPGRAPH_BENCH_LANGGRAPH"

_PEER = os.environ.get(VARIABLE)
_LACKS = "POSIX" if sys.platform == "win32" else None
_KEY = "a-key-for-the-benchmark"
_QUIET = {"LANGGRAPH_CLI_NO_ANALYTICS": "1", "LANGGRAPH_NO_VERSION_CHECK": "true", "LANGSMITH_TRACING": "false"}
_GRAPH = 'graph = chain(draft=None, ask=lambda state: {"log": [interrupt("Send it?")]}, send=None).compile()'
_SECONDS_TO_START = 120


@contextmanager
def _served(trial):
    """Gives the process, its URL, and how long it took to answer. It is ended as `kill -9` would."""
    import httpx

    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    # As many runs at once as ours carries by default.
    theirs = [_PEER, "dev", "--host", "127.0.0.1", "--no-browser", "--n-jobs-per-worker", "256"]
    theirs += ["--no-reload"] * (trial.side == TUNED)
    ours = [sys.executable, "-m", "studio", "serve", "."]
    variables = {**os.environ, **_QUIET, "STEPGRAPH_API_KEY": _KEY, "STEPGRAPH_HOME": str(trial.folder / "home")}
    with httpx.Client(base_url=f"http://127.0.0.1:{port}", headers={"x-api-key": _KEY}, timeout=None) as http:
        started = time.perf_counter()
        process = subprocess.Popen(
            [*(ours if trial.side == OURS else theirs), "--port", str(port)],
            cwd=trial.folder,
            env={**variables, "PYTHONDONTWRITEBYTECODE": ""},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        try:
            while not _is_ready(http):
                assert process.poll() is None and time.perf_counter() - started < _SECONDS_TO_START
                time.sleep(0.02)
            yield process, str(http.base_url), time.perf_counter() - started
        finally:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def _is_ready(http):
    import httpx

    with suppress(httpx.TransportError):
        answer = http.post("/assistants/search", json={})
        return answer.is_success and bool(answer.json())
    return False


def _memory_of(process):
    """With its children's."""
    rows = [line.split() for line in subprocess.check_output(["ps", "-Ao", "pid=,ppid=,rss="], text=True).splitlines()]
    return 1024 * sum(int(size) for *ids, size in rows if str(process.pid) in ids)


async def _crowd(url, count):
    """How many threads did not end with just their own input and answer."""
    import httpx
    from langgraph_sdk.client import LangGraphClient

    async def is_wrong(name):
        # A client for each, since one has at most 100 connections. The context is slow to make, and so is shared.
        async with httpx.AsyncClient(base_url=url, headers={"x-api-key": _KEY}, timeout=None, verify=context) as http:
            client = LangGraphClient(http)
            thread = (await client.threads.create())["thread_id"]
            await client.runs.wait(thread, "agent", input={"log": [name]})
            await client.runs.wait(thread, "agent", command={"resume": f"yes, {name}"})
            state = await client.threads.get_state(thread)
        return state["values"]["log"] != [name, "draft", f"yes, {name}", "send"]

    context = httpx.create_ssl_context()
    return sum(await asyncio.gather(*(is_wrong(f"caller {number}") for number in range(count))))


def _timed(call, *arguments, **options):
    started = time.perf_counter()
    call(*arguments, **options)
    return time.perf_counter() - started


def prepare(trial, code=_GRAPH):
    write_graph(trial.folder, code)
    write_manifest(trial.folder, graphs={"agent": "./graph.py:graph"}, dependencies=["."])
    # The first start leaves bytecode, as installing would.
    with _served(trial):
        pass


def serving(trial):
    from langgraph_sdk import get_sync_client

    with _served(trial) as (process, url, ready), get_sync_client(url=url, api_key=_KEY) as client:
        threads = [client.threads.create()["thread_id"] for _ in range(5)]
        run = median(_timed(client.runs.wait, each, "agent", input={"log": []}) for each in threads)
        resume = median(_timed(client.runs.wait, each, "agent", command={"resume": "yes"}) for each in threads)
        memory, started = _memory_of(process), time.perf_counter()
        wrong = asyncio.run(_crowd(url, trial.size(200)))
        crowd = time.perf_counter() - started
        last = client.threads.create()["thread_id"]
        finished = client.runs.wait(last, "agent", input={"log": []})["log"]
    with _served(trial) as (_, url, _), get_sync_client(url=url, api_key=_KEY) as client:
        kept = [each["values"] for each in client.threads.search(ids=[last])]
    figures = {"ready": ready, "run": run, "resume": resume, "memory": memory, "crowd": crowd, "wrong": wrong}
    return {**figures, "lost": int(kept != [{"log": finished}])}


def _line(title, figure, unit="ms", peer=LANGGRAPH, **target):
    return Line(title, figure, unit, [peer] if _PEER else [], **target)


BENCHMARKS = [
    Benchmark(
        "serve",
        serving,
        [
            _line("Server, from start to first answer", "ready", "ms", ratio=2),
            _line("The same, beside `--no-reload`", "ready", "ms", TUNED),
            _line("A short run, over HTTP", "run", "ms", ratio=20),
            _line("A resume, over HTTP", "resume", "ms", ratio=20),
            _line("Memory of the server's processes", "memory", "MB", ratio=2),
            _line("The same, beside `--no-reload`", "memory", "MB", TUNED),
            _line("200 threads at once, each run and resumed", "crowd", "s"),
            _line("Of those, lost or mixed up", "wrong", "threads", ceiling=1),
            _line("Just finished, and lost to `kill -9`", "lost", "threads", ceiling=1),
        ],
        prepare,
        lacks=_LACKS,
    )
]
