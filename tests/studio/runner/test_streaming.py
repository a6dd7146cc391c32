"""What a worker streams, and that streaming changes nothing that a node is given."""

from engine.worker.protocol.running import RunEnded, StartRun, Streamed
from studio.values.plain import plain
from tests.model_server import ModelServer, Reply
from tests.projects import write_graph

# LangChain is first imported inside a node, as some projects do.
GRAPH = """
    from langgraph.types import RetryPolicy

    def chat(**options):
        from langchain_openai import ChatOpenAI
        return ChatOpenAI(model="m", **options)

    def facts(reply):
        return [reply.content, reply.tool_calls, reply.usage_metadata, reply.response_metadata.get("token_usage")]

    def own_generate():
        from langchain_openai import ChatOpenAI
        class Shouting(ChatOpenAI):
            def _generate(self, *given, **options):
                result = super()._generate(*given, **options)
                result.generations[0].message.content += "!"
                return result
        return Shouting(model="m").invoke("x")

    def fake():
        from langchain_core.language_models import GenericFakeChatModel
        from langchain_core.messages import AIMessage
        reply = AIMessage("", tool_calls=[{"name": "look", "args": {}, "id": "1"}])
        return GenericFakeChatModel(messages=iter([reply])).invoke("x")

    def thinking():
        from langchain_core.language_models import FakeListChatModel
        from langchain_core.messages import AIMessageChunk
        from langchain_core.outputs import ChatGenerationChunk
        class Thinker(FakeListChatModel):
            def _stream(self, *given, **options):
                for block in ({"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": "So."}):
                    chunk = AIMessageChunk([block], response_metadata={"model_provider": "anthropic"})
                    yield ChatGenerationChunk(message=chunk)
        return Thinker(responses=[]).invoke("x")

    def structured():
        from pydantic import BaseModel
        class Verdict(BaseModel):
            score: int
        answer = chat().with_structured_output(Verdict, include_raw=True).invoke("x")
        assert answer["parsed"] == Verdict(score=1)
        return answer["raw"]

    attempts = []

    def flaky():
        attempts.append(reply := chat().invoke("x"))
        if len(attempts) == 1:
            raise ConnectionError
        return reply

    async def both():
        return (await asyncio.gather(chat().ainvoke("a a a a"), chat().ainvoke("b b b b")))[0]

    CALLS = {
        "invoke": lambda: chat().invoke("x"),
        "quiet": lambda: chat(tags=["nostream"]).invoke("x"),
        "stream": lambda: list(chat().stream("x"))[0],
        "both": lambda: asyncio.run(both()),
        **{each.__name__: each for each in (own_generate, fake, thinking, flaky, structured)},
    }
    builder = StateGraph(State).add_edge(START, "ask")
    retry = RetryPolicy(initial_interval=0, jitter=False)
    builder.add_node("ask", lambda state: {"value": facts(CALLS[state["value"]]())}, retry_policy=retry)
    graph = builder.compile()
    """


def test_streams(load, tmp_path, monkeypatch):
    server = ModelServer()
    for name, value in server.variables.items():
        monkeypatch.setenv(name, value)
    runner = load(write_graph(tmp_path, GRAPH))

    def run(call, *script, streams=True):
        """What the node was given, and the replies that stood as the run ended."""
        server.script += script
        runner.submit(StartRun("t", [{"value": call}], streams=streams))
        replies = runner.live.replies
        while isinstance(ended := runner.until(Streamed, RunEnded), Streamed):
            pass
        assert ended.status == "done", ended.failure
        standing = replies.after(thread := runner.thread, thread.latest.parent)
        return plain(runner.values["value"]), [
            [*each.message["content"], *each.message["tool_calls"]] for each in standing
        ]

    def text(said):
        return {"type": "text", "text": said}

    with server:
        reply = Reply("Let me look", (("look", {"at": 1}),))
        given, standing = run("invoke", reply)
        assert standing == [[text("Let me look"), {"name": "look", "args": '{"at": 1}'}]]
        assert run("invoke", reply, streams=False) == (given, []) and given[2]["total_tokens"] == 5
        assert run("quiet", reply) == (given, []) and not server.requests[-1]["stream"]

        assert run("structured")[0] == run("structured", streams=False)[0]

        assert run("stream", "In pieces")[1] == [[text("In pieces")]]
        assert sorted(run("both")[1], key=str) == [[text("You said: a a a a")], [text("You said: b b b b")]]
        assert run("thinking")[1] == [[{"type": "reasoning", "reasoning": "Hm."}, text("So.")]]
        assert run("flaky", "First try", "Second try")[1] == [[text("Second try")]]
        assert run("invoke", Reply(status=429), "At last")[1] == [[text("At last")]]

        for failing in (Reply("Cut off here", drop_after=2), Reply("No stream_options here.", status=400)):
            given, standing = run("invoke", failing, "Whole")
            assert (given[0], standing) == ("Whole", [])
        assert run("own_generate", "Hey")[0][0] == "Hey!"
        assert run("fake")[0][1][0]["name"] == "look"
