"""Scenarios for langgraph-supervisor, langgraph-swarm and deepagents."""

from deepagents import create_deep_agent
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from langgraph_supervisor import create_supervisor
from langgraph_swarm import create_handoff_tool, create_swarm

from tests.engine.prebuilt.scripted import add
from tests.libraries.scripts import says, script, turns, uses

APPROVE = Command(resume={"decisions": [{"type": "approve"}]})


def supervisor(lg):
    model = script(uses("transfer_to_adder"), uses("add", a=1, b=2), "3", "It is 3")
    adder = create_agent(model, [add], name="adder", middleware=[HumanInTheLoopMiddleware({"add": True})])
    graph = create_supervisor([adder], model=model, prompt="Delegate.").compile(InMemorySaver())
    return {**turns(lg, graph, model, says("1 + 2?"), APPROVE), "inner": [name for name, _ in graph.get_subgraphs()]}


def swarm(lg):
    model = script(uses("transfer_to_bob"), uses("add", a=1, b=2), "3", "Still here")
    alice = create_agent(model, [create_handoff_tool(agent_name="bob")], name="alice")
    bob = create_agent(model, [add, create_handoff_tool(agent_name="alice")], name="bob")
    graph = create_swarm([alice, bob], default_active_agent="alice").compile(InMemorySaver())
    drawn = sorted((edge.source, edge.target) for edge in graph.get_graph().edges if edge.target != "__end__")
    return {**turns(lg, graph, model, says("1 + 2?"), says("Who is there?")), "drawn": drawn}


def deep_agent_files(lg):
    model = script(
        uses("write_file", file_path="/plan.md", content="one"),
        uses("edit_file", file_path="/plan.md", old_string="one", new_string="two"),
        uses("read_file", file_path="/plan.md"),
        "Edited",
    )
    graph = create_deep_agent(model, interrupt_on={"edit_file": True}, checkpointer=InMemorySaver())
    seen = turns(lg, graph, model, says("Plan"), APPROVE)
    return {**seen, "ending": seen["state"]["files"]["/plan.md"]["content"]}


def deep_agent_delegates(lg):
    model = script(
        uses("task", description="Write it", subagent_type="writer"),
        uses("write_file", file_path="/draft.md", content="draft"),
        "Written",
        "Delegated",
    )
    writer = {"name": "writer", "description": "Writes.", "system_prompt": "Write."}
    seen = turns(lg, create_deep_agent(model, subagents=[writer], checkpointer=InMemorySaver()), model, says("Go"))
    return {**seen, "ending": seen["state"]["files"]["/draft.md"]["content"]}
