"""`stepgraph serve` as a process of its own, and a project for it to serve."""

import os
import subprocess
from pathlib import Path

from langgraph_sdk import get_client, get_sync_client

from tests.command import command_line
from tests.projects import write_graph, write_manifest

KEY = "a-key-for-tests-only"

_GRAPHS = '''
import dataclasses, pathlib, time
from langgraph.config import get_store, get_stream_writer


@dataclasses.dataclass
class Context:
    tone: str = "plain"
    api_key: str = ""


def ask(state):
    return {"log": [interrupt("Send it?")]}


def act(state, runtime, config):
    print("acting on", state["value"])
    match state["value"]:
        case "raise":
            raise ValueError(f"no luck{runtime.context.api_key}")
        case "exit":
            sys.exit(3)
        case "odd":
            return {"value": [float("nan"), b"hi", {1: {2}}, "\\ud800", 10**30]}
        case "settings":
            context = runtime.context
            return {"value": [context.tone, config["configurable"].get("tone"), len(context.api_key)]}
        case "flood":
            for number in range(100):
                runtime.stream_writer([number, "x" * 100_000])
        case "remember":
            runtime.store.put(("notes",), "seen", runtime.store.get(("notes",), "given").value)
    runtime.stream_writer("acted")
    return {"log": ["act"]}


def first(state):
    with open("firsts.txt", "a") as file:
        print(state["value"], file=file)
    return {"log": ["first"]}


def held(state):
    """Until the test makes the file that the input names."""
    get_stream_writer()({"worker": os.getpid(), "server": os.getppid()})
    while not os.path.exists(state["value"]):
        time.sleep(0.005)
    match pathlib.Path(state["value"]).read_text():
        case "crash":
            os._exit(7)
        case "tell":
            get_stream_writer()("released")
        case "remember":
            get_store().put(("held",), "by", {"worker": os.getpid()})
    return {"log": [state["value"]]}


arrived = []


async def meet(state):
    """Ends only once as many runs as the input says are in it together."""
    arrived.append(asyncio.Event())
    if len(arrived) == state["value"]:
        while arrived:
            arrived.pop().set()
    else:
        await arrived[-1].wait()
    return {"log": [state["log"][0] * 2]}


async def call(state):
    from langchain_core.tools import tool

    @tool
    async def wait(gate: str) -> str:
        """Returns once the file is there."""
        get_stream_writer()("called")
        while not os.path.exists(gate):
            await asyncio.sleep(0.005)
        get_stream_writer()("returning")
        return gate

    return {"log": [await wait.ainvoke(state["value"])]}


def embed(texts):
    return [[text.count("tea"), text.count("jam")] for text in texts]


def made(config):
    return chain(**{config["configurable"].get("node", "usual"): None}).compile()


acting = StateGraph(State, context_schema=Context).add_node(act).add_edge(START, "act").compile()
asking = chain(draft=None, ask=ask, send=None).compile()
nested = chain(outer=None, inner=asking).compile()
holding = chain(first=first, held=held, last=None).compile()
private = StateGraph(State, output_schema=TypedDict("Output", {"log": list})).add_node(act).add_edge(START, "act")
meeting = chain(meet=meet).compile()
calling = chain(call=call).compile()
'''
_CHAT = """
from langgraph.graph import MessagesState
import graph as shared


def say(state):
    from langchain_core.language_models import GenericFakeChatModel
    from langchain_core.messages import AIMessage

    reply = AIMessage("hello there", usage_metadata={"input_tokens": 5, "output_tokens": 2, "total_tokens": 7})
    return {"messages": [GenericFakeChatModel(messages=iter([reply])).invoke(state["messages"])]}


graph = StateGraph(MessagesState).add_node(say).add_edge(START, "say").compile()
"""


def write_project(folder, **sections):
    write_graph(folder, _GRAPHS)
    write_graph(folder, _CHAT, "chat.py")
    names = ("acting", "asking", "nested", "holding", "meeting", "calling", "private", "made")
    graphs = {name: f"./graph.py:{name}" for name in names} | {"chat": "./chat.py:graph"}
    return write_manifest(folder, graphs=graphs, **sections)


class Server:
    def __init__(self, project, *options, key=KEY, **variables):
        self.project = Path(project)
        command = command_line("serve", str(project), "--port", "0", *options)
        environment = {**os.environ, "STEPGRAPH_API_KEY": key, **variables}
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, env=environment, text=True)
        self.printed = ""
        while not (line := self.process.stdout.readline()).startswith("Serving"):
            assert line, "The server has ended."
            self.printed += line
        self.url = line.split()[-1]
        self.client = get_sync_client(url=self.url, api_key=KEY)

    def __enter__(self):
        return self

    def __exit__(self, *raised):
        self.client.close()
        self.process.terminate()
        self.process.communicate()

    def async_client(self):
        return get_client(url=self.url, api_key=KEY)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def thread(self, **options):
        return self.client.threads.create(**options)["thread_id"]

    def start(self, thread, gate, **options):
        """A run that will wait in its second node until `release`."""
        options = {"stream_mode": ["custom", "updates"], **options}
        return self.client.runs.create(thread, "holding", input={"value": gate}, **options)["run_id"]

    def wait_until_held(self, thread, run):
        """Gives the ids of the processes that carry the run."""
        return next(part.data for part in self.client.runs.join_stream(thread, run) if part.event == "custom")

    def release(self, gate, word=""):
        (self.project / "gate").write_text(word)
        (self.project / "gate").replace(self.project / gate)

    def firsts(self):
        return (self.project / "firsts.txt").read_text().split()
