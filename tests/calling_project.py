"""A project that calls models and tools in every way, through the real OpenAI client. Its input names the way."""

from tests.projects import write_graph, write_manifest

CODE = '''
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import ToolMessage
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI, OpenAIEmbeddings
from langchain_core.language_models.fake import FakeStreamingListLLM
from langgraph.graph import MessagesState
from langgraph.func import task
from langgraph.prebuilt import ToolNode, ToolRuntime, tools_condition
from langgraph.types import RetryPolicy
from pydantic import BaseModel

SYSTEM = "Be brief."
model = ChatOpenAI(model="small", temperature=0, max_retries=0, stream_usage=True)
embed = OpenAIEmbeddings(model="near", dimensions=4, check_embedding_ctx_length=False).embed_query


def did(what):
    with Path("deeds.txt").open("a") as deeds:
        deeds.write(what + "\\n")


class Chat(MessagesState, total=False):
    way: str
    log: Annotated[list, operator.add]


class Verdict(BaseModel):
    score: int


class Tokens(BaseCallbackHandler):
    def __init__(self):
        self.heard = []

    def on_llm_new_token(self, token, **details):
        self.heard += [token] if token else []


@tool
def weather(city: str) -> str:
    """Looks at the sky."""
    did("weather")
    return "Sunny in " + city


@tool
def remember(fact: str, runtime: ToolRuntime) -> Command:
    """Keeps a fact."""
    did("remember")
    known = runtime.store.get(("facts",), "last")
    runtime.store.put(("facts",), "last", {"fact": fact})
    said = ToolMessage(f"Before: {known and known.value}", tool_call_id=runtime.tool_call_id)
    return Command(update={"messages": [*runtime.state["messages"], said], "log": ["remembered"]})


@tool
def refund(amount: int) -> str:
    """Asks, and pays."""
    if interrupt(f"Pay {amount}?") != "yes":
        return "Not paid"
    did("refund")
    return "Paid"


expert = chain(think=lambda state: {"value": model.invoke("Think").text}).compile()


@tool
def consult(question: str) -> str:
    """Asks a model, and then a graph."""
    did("consult")
    return model.invoke(question).text + expert.invoke({})["value"]


TOOLS = [weather, remember, refund, consult]


def agent(state):
    return {"messages": [model.bind_tools(TOOLS).invoke([("system", SYSTEM), *state["messages"]])]}


def recall(state, store):
    return {"log": [item.value["fact"] for item in store.search(("facts",))]}


def forms(state):
    heard, eager = Tokens(), ChatOpenAI(model="small", streaming=True)
    eager.invoke("Eager", {"callbacks": [heard]})
    with ThreadPoolExecutor() as pool:
        aside = pool.submit(model.invoke, "From a thread").result().text
    return {"log": [
        [chunk.text for chunk in model.stream("Stream it") if chunk.text],
        next(iter(model.stream("Only the start"))).text,
        heard.heard,
        repr(model.with_structured_output(Verdict).invoke("Judge")),
        repr(model.with_structured_output(Verdict, method="function_calling").invoke("Judge")),
        embed("two words"),
        FakeStreamingListLLM(responses=["plain"]).invoke("Complete"),
        aside,
        task(lambda: model.invoke("In a task").text, name="sub")().result(),
        model.invoke("The key is " + os.environ["OPENAI_API_KEY"], extra_headers={"X-Api-Key": "typed-in-code"}).type,
    ]}


async def awaited(state):
    chunks = [chunk.text async for chunk in model.astream("Stream it") if chunk.text]
    return {"log": [chunks, (await model.ainvoke("Wait")).text, await weather.ainvoke({"city": "Oslo"})]}


def shaky(state):
    got = []
    try:
        for chunk in model.stream("Go on"):
            got.append(chunk.text)
    except Exception as error:
        if getattr(error, "status_code", None) == 429:
            raise
        got.append(type(error).__name__)
    return {"log": [got]}


def vote(state):
    return {"log": [[state["value"], model.invoke("Vote").text, model.invoke("Vote").text]]}


def choose(state):
    return [Send("vote", {"value": n}) for n in range(3)] if state["way"] == "vote" else state["way"]


builder = StateGraph(Chat).add_node(agent).add_node("tools", ToolNode(TOOLS)).add_node(recall).add_node(forms)
builder.add_node(awaited).add_node("vote", chain(vote=vote).compile())
builder.add_node(shaky, retry_policy=RetryPolicy(initial_interval=0, jitter=False, retry_on=Exception))
builder.add_conditional_edges(START, choose, ["agent", "forms", "awaited", "shaky", "vote"])
builder.add_conditional_edges("agent", tools_condition, {"tools": "tools", END: "recall"}).add_edge("tools", "agent")
graph = builder.compile()
'''


def write_calling_project(folder, server):
    write_graph(folder, CODE)
    (folder / ".env").write_text(server.dotenv())
    return write_manifest(folder, graphs={"calls": "graph.py:graph"}, env=".env", dependencies=["."])


def change_code(folder, old, new):
    file = folder / "graph.py"
    code = file.read_text(encoding="utf-8")
    assert old in code
    file.write_text(code.replace(old, new), encoding="utf-8")


def deeds_in(folder):
    return (folder / "deeds.txt").read_text().split()
