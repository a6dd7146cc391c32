"""Catching calls with no worker and none of our run loop, in a process of its own, since it wraps classes."""

import subprocess
import sys

UNDER_LANGGRAPH = '''
import json, sys
from engine.checkpoint.call_records import Request, Response
from engine.worker.calls.hook import intercept
from engine.worker.calls.library import Library, Record
from engine.worker.calls.switch import Live, Refused, Reuse, routed_to

intercept()
assert not [name for name in sys.modules if name.startswith(("langchain", "asyncio"))]

from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessageChunk, ToolMessage
from langchain_core.outputs import ChatGenerationChunk
from langchain_openai import ChatOpenAI
from langchain.tools import ToolRuntime, tool
from langgraph.types import Command
from tests.model_server import KEY, ModelServer

ran, kept = [], []

@tool
def note(text: str, runtime: ToolRuntime) -> Command:
    """Takes a note."""
    ran.append(text)
    return Command(update={"messages": [ToolMessage("Noted", tool_call_id=runtime.tool_call_id)]})

def recorder(request):
    return Live(lambda response: kept.append(json.dumps([request, response])))

def library():
    return Library(Record.of(Request(*request), Response(*response)) for request, response in map(json.loads, kept))

def said(text):
    return [message.content for message in agent.invoke({"messages": text})["messages"]]

with ModelServer() as server:
    model = ChatOpenAI(model="small", base_url=server.url, api_key=KEY)
    agent = create_agent(model, [note])
    untouched = said("Hello")
    with routed_to(recorder):
        assert said("Hello") == untouched
with routed_to(library()):
    assert said("Hello") == untouched and len(ran) == 2
    try:
        said("Goodbye")
        raise AssertionError("It was not refused")
    except Refused as refusal:
        assert '"Hello" -> "Goodbye"' in str(refusal)
with routed_to(lambda request: Reuse(Response({"$": "message", "v": {"type": "ai", "content": "Pinned reply"}}))):
    assert said("Anything")[-1] == "Pinned reply"
    assert [chunk.text for chunk in model.stream("Anything") if chunk.text] == ["Pinned", " reply"]

class InBlocks(BaseChatModel):
    _llm_type = property(lambda self: "blocks")

    def _generate(self, messages, stop=None, **options):
        raise AssertionError("It was called")

    def _stream(self, messages, stop=None, **options):
        for index, kind, text in [(0, "thinking", "Hm"), (1, "text", "One"), (1, "text", " two")]:
            yield ChatGenerationChunk(message=AIMessageChunk([{"type": kind, kind: text, "index": index}]))

def streamed():
    first, *rest = InBlocks().stream("Count")
    return (first + rest).content

with routed_to(recorder):
    blocks = streamed()
with routed_to(library()):
    assert streamed() == blocks
with routed_to(library()):
    assert InBlocks().invoke("Count").content == blocks
assert "engine.pregel.loop" not in sys.modules
'''


def test_records_from_a_file_are_replayed_under_langgraph(pytestconfig):
    subprocess.run([sys.executable, "-c", UNDER_LANGGRAPH], cwd=pytestconfig.rootpath, check=True)
