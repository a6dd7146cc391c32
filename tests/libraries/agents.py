"""Scenarios for `langchain.agents` and `langchain.tools`."""

from dataclasses import dataclass

from langchain.agents import AgentState, create_agent, middleware
from langchain.agents.structured_output import ProviderStrategy, ToolStrategy
from langchain.tools import ToolRuntime, tool
from langchain_core.messages import AIMessage, ToolMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.store.memory import InMemoryStore
from langgraph.types import Command
from pydantic import BaseModel

from tests.engine.prebuilt.scripted import add, call, calling
from tests.libraries.scripts import says, script, told, turns, uses


class Total(BaseModel):
    total: int


def agent(model, *layers, tools=(add,), **options):
    return create_agent(model, tools, middleware=layers, checkpointer=InMemorySaver(), **options)


def tool_loop(lg):
    model = script(uses("add", a=1, b=2), uses("add", a="one"), uses("subtract"), "3")
    graph = agent(model, system_prompt="Be brief.", name="adder")
    drawn = sorted((edge.source, edge.target, edge.conditional) for edge in graph.get_graph().edges)
    return {**turns(lg, graph, model, says("1 + 2?")), "drawn": drawn}


def streamed_messages(lg):
    chunks = lg.stream(agent(script(uses("add", a=1, b=2), "3")), says("1 + 2?"), stream_mode="messages")
    return {"ending": [(message["content"], about["langgraph_node"]) for message, about in chunks]}


def tool_runtime(lg):
    @dataclass
    class Context:
        user: str

    class State(AgentState):
        noted: str

    @tool
    def note(text: str, runtime: ToolRuntime[Context]) -> Command:
        """Notes."""
        runtime.store.put((runtime.context.user,), "note", {"text": text})
        runtime.stream_writer(len(runtime.state["messages"]))
        return Command(update={"noted": text, "messages": [ToolMessage("noted", tool_call_id=runtime.tool_call_id)]})

    model, store = script(uses("note", text="milk"), "Noted"), InMemoryStore()
    graph = agent(model, tools=[note], state_schema=State, context_schema=Context, store=store)
    return {**turns(lg, graph, model, says("Milk"), context=Context("ada")), "kept": store.get(("ada",), "note").value}


def approval(lg):
    model = script(calling(*(call("add", str(a), a=a, b=1) for a in (1, 2, 3))), "Done")
    graph = agent(model, middleware.HumanInTheLoopMiddleware({"add": True}))
    edit = {"type": "edit", "edited_action": {"name": "add", "args": {"a": 20, "b": 1}}}
    asked = lg.invoke(graph, says("Add"))["__interrupt__"]
    answered = lg.invoke(graph, Command(resume={"decisions": [{"type": "approve"}, edit, {"type": "reject"}]}))
    return {"asked": asked, "heard": model.heard, "ending": told(answered["messages"])[-1]}


def approval_for_each_call(lg):
    model = script(uses("add", a=1, b=2), "3")
    graph = agent(model, middleware.HumanInTheLoopMiddleware({"add": True}, interrupt_mode="per_call"))
    return turns(lg, graph, model, says("Add"), Command(resume={"type": "approve"}))


def summarisation(lg):
    model, writer = script("One", "Two", "Three"), script("They counted.")
    graph = agent(model, middleware.SummarizationMiddleware(writer, trigger=("messages", 5), keep=("messages", 1)))
    return {**turns(lg, graph, model, says("1"), says("2"), says("3")), "summarised": writer.heard}


def retries(lg):
    faults = [ConnectionError("down")]

    def fetch():
        """Fetches."""
        if faults:
            raise faults.pop()
        return "page"

    model = script(ConnectionError("busy"), uses("fetch"), "Fetched")
    layers = middleware.ModelRetryMiddleware(initial_delay=0), middleware.ToolRetryMiddleware(initial_delay=0)
    return turns(lg, agent(model, *layers, tools=[fetch]), model, says("Fetch"))


def fallback(lg):
    model = script(ConnectionError("down"))
    return turns(lg, agent(model, middleware.ModelFallbackMiddleware(script("Spare"))), model, says("Hello"))


def limits(lg):
    model = script(uses("add", a=1, b=1), uses("add", a=2, b=2), "Again")
    layers = (
        middleware.ModelCallLimitMiddleware(run_limit=2, thread_limit=3),
        middleware.ToolCallLimitMiddleware(run_limit=1),
    )
    return turns(lg, agent(model, *layers), model, says("1"), says("2"), says("3"))


def redaction_and_todos(lg):
    model = script(uses("write_todos", todos=[{"content": "Write", "status": "pending"}]), "Planned")
    graph = agent(model, middleware.PIIMiddleware("email", apply_to_output=True), middleware.TodoListMiddleware())
    return turns(lg, graph, model, says("Write to ada@example.com"))


def own_middleware(lg):
    @middleware.before_agent(can_jump_to=["end"])
    def guard(state, runtime):
        if state["messages"][-1].text == "Stop":
            return {"messages": [AIMessage("Stopped")], "jump_to": "end"}
        return None

    @middleware.dynamic_prompt
    def prompt(request):
        return f"Speak to {request.runtime.context['user']}."

    @middleware.after_agent
    def report(state, runtime):
        runtime.stream_writer("over")

    model = script("Hello")
    return turns(lg, agent(model, guard, prompt, report), model, says("Hi"), says("Stop"), context={"user": "Ada"})


def output_through_a_tool(lg):
    model = script(uses("Total", total="many"), uses("Total", total=3))
    seen = turns(lg, agent(model, response_format=ToolStrategy(Total)), model, says("Count"))
    return {**seen, "ending": seen["state"]["structured_response"].total}


def output_from_the_provider(lg):
    model = script('{"total": 4}')
    seen = turns(lg, agent(model, response_format=ProviderStrategy(Total)), model, says("Count"))
    return {**seen, "ending": seen["state"]["structured_response"].total}
