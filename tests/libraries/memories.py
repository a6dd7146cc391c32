"""Scenarios for trustcall and langmem."""

from langchain.agents import create_agent
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import MessagesState
from langgraph.store.memory import InMemoryStore
from langmem import (
    ReflectionExecutor,
    create_manage_memory_tool,
    create_memory_store_manager,
    create_search_memory_tool,
)
from langmem.short_term import SummarizationNode
from pydantic import BaseModel
from trustcall import create_extractor

from tests.engine.prebuilt.scripted import call, calling
from tests.libraries.scripts import says, script, told, turns, uses

ADA = {"configurable": {"thread_id": "t", "user": "ada"}}


class Person(BaseModel):
    """A person."""

    name: str
    age: int


def patch(tool, document, age):
    patches = [{"op": "replace", "path": "/age", "value": age}]
    return uses(tool, json_doc_id=document, planned_edits="Set the age.", patches=patches)


def kept_in(store):
    return [(item.namespace, item.value["content"]) for item in store.search(())]


def extraction_is_mended(lg):
    model = script(calling(call("Person", "first", name="Ada", age="old")), patch("PatchFunctionErrors", "first", 36))
    result = lg.invoke(create_extractor(model, tools=[Person], tool_choice="Person"), says("Ada is 36"), None)
    return {"result": result, "heard": model.heard, "ending": result["responses"][0].age}


def extraction_updates(lg):
    model = script(patch("PatchDoc", "Person", 37))
    asked = {**says("Ada is 37 now"), "existing": {"Person": {"name": "Ada", "age": 36}}}
    result = lg.invoke(create_extractor(model, tools=[Person]), asked, None)
    return {"result": result, "heard": model.heard, "ending": result["responses"][0].age}


def memory_tools(lg):
    model, store = script(uses("manage_memory", content="Tea"), uses("search_memory", query="?"), "OK"), InMemoryStore()
    tools = [make(("notes", "{user}")) for make in (create_manage_memory_tool, create_search_memory_tool)]
    graph = create_agent(model, tools, store=store, checkpointer=InMemorySaver())
    return {**turns(lg, graph, model, says("I like tea"), config=ADA), "ending": kept_in(store)}


def memory_manager(lg):
    store = InMemoryStore()
    manager = create_memory_store_manager(script(uses("Memory", content="Tea")), namespace=("notes", "{user}"))

    def reflect(state):
        manager.invoke(state)

    lg.invoke(lg.chain(MessagesState, reflect=reflect).compile(store=store), says("I like tea"), ADA)
    return {"ending": kept_in(store)}


def background_reflection(lg):
    def executor_for(store):
        manager = create_memory_store_manager(script(uses("Memory", content="Tea")), namespace=("notes",))
        return ReflectionExecutor(manager, store=store)

    stores = InMemoryStore(), InMemoryStore()
    inside, outside = map(executor_for, stores)
    with inside, outside:
        futures = [outside.submit(says("I like tea"), {"configurable": {}})]
        builder = lg.chain(MessagesState, reflect=lambda state: futures.append(inside.submit(state)))
        lg.invoke(builder.compile(), says("I like tea"))
        for future in futures:
            future.result()
    return {"ending": [kept_in(store) for store in stores]}


def running_summary(lg):
    class State(MessagesState):
        context: dict
        summarized_messages: list

    node = SummarizationNode(model=script("They counted."), token_counter=len, max_tokens=3, max_summary_tokens=1)
    graph = lg.saved(lg.chain(State, summarise=node))
    state = lg.invoke(graph, {"messages": [("user", "1"), ("ai", "2"), ("user", "3"), ("ai", "4"), ("user", "5")]})
    return {"summarised": told(state["summarized_messages"]), "ending": state["context"]["running_summary"].summary}
