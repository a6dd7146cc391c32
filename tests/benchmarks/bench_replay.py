"""A recorded replay in a loaded worker, and what the records take."""

import time
from contextlib import closing
from itertools import count

from tests.model_server import ModelServer
from tests.projects import write_graph, write_manifest

from .bench_window import _clocks_of_children
from .records import Benchmark, Line

_CHAT = '''
from langchain_openai import ChatOpenAI
from langgraph.graph import MessagesState


class Brief(ChatOpenAI):
    """Sending each whole prompt would take OpenAI's client minutes. What is recorded is still all of it."""

    def _generate(self, messages, stop=None, run_manager=None, **options):
        return super()._generate(messages[-1:], stop, run_manager, **options)


model = Brief(model="small")


def talk(state):
    return {{"messages": [model.invoke(state["messages"])]}}


builder = StateGraph(MessagesState).add_node(talk).add_edge(START, "talk")
builder.add_conditional_edges("talk", lambda state: END if len(state["messages"]) > {calls} else "talk")
graph = builder.compile()
'''


def _seconds(trial, work):
    """Processor time includes the workers', where Linux reports it."""

    def workers():
        return sum(map(time.clock_gettime, _clocks_of_children())) if trial.clock == "process_time" else 0

    before = workers()
    return trial.seconds(work) + workers() - before


def replaying(trial):
    from engine.worker.protocol.running import RunEnded, StartRun
    from studio.cli.loading import loaded_runner, wait_for
    from studio.project.project import find_project
    from studio.runner.replay.branches import transcript_of
    from studio.runner.replay.replayer import Replayer
    from studio.runner.threads.thread import Thread

    calls, numbers = trial.size(100), count()
    with ModelServer(otherwise=lambda request: f"{next(numbers)} " + "word " * 40) as server:
        write_graph(trial.folder, _CHAT.format(calls=calls))
        (trial.folder / ".env").write_text(server.dotenv())
        project = find_project(write_manifest(trial.folder, graphs={"chat": "graph.py:graph"}, env=".env"))
        with loaded_runner(project, None, None) as (runner, _):

            def run(*input, **options):
                runner.submit(StartRun("t", list(input), **options))
                assert (ended := wait_for(runner, RunEnded, None)).status == "done", ended

            run({"messages": [{"role": "user", "content": "Go"}]})
            server.stop()
            history = runner.catalogue.history
            tables = ("stepgraph_calls", "stepgraph_call_parts")
            size = sum(len(body) for table in tables for (body,) in history.query(f"SELECT body FROM {table}"))
            start = Thread(history, "t").scopes[""][0].id
            seconds = _seconds(trial, lambda: run(checkpoint=start, calls="recorded"))
            assert Thread(history, "t").calls.totals().recorded_calls == calls
            with closing(Replayer(project)) as replayer:

                def test():
                    assert replayer.play(transcript_of(runner.catalogue, "t"), is_test=False).calls == calls

                tested = _seconds(trial, test)
    return {"time": seconds, "size": size, "test": tested}


BENCHMARKS = [
    Benchmark(
        "replay",
        replaying,
        [
            Line("A recorded replay of 100 model calls, in a loaded worker", unit="ms", peers=(), ceiling=500),
            Line("The records of those calls", figure="size", unit="MB", peers=()),
            Line("Those calls as a test, in a new worker", figure="test", unit="ms", peers=()),
        ],
    )
]
