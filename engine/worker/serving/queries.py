"""Answers what only the project's code can: how a graph is drawn, a thread's state as live values, the store."""

from __future__ import annotations

from asyncio import to_thread
from collections.abc import Callable
from typing import Any

from ...constants import CONF
from ...errors import HistoryError, InvalidUpdateError, StoreError, UnknownCheckpointError, UnstorableValueError
from ...pregel.graph import Pregel
from ..editing.forms import is_secret_default
from ..failures import describe_failure
from ..protocol.serving import Query, QueryAnswered
from .execution import config_at, input_of, output_at
from .graphs import Graphs
from .plain_json import checkpoint_of, state_of, to_text

Config = dict[str, Any]


async def answer_query(graphs: Graphs, query: Query) -> QueryAnswered:
    try:
        return QueryAnswered(query.number, await _answer(graphs, query, **query.arguments))
    except UnknownCheckpointError as error:
        return QueryAnswered(query.number, str(error), "missing")
    except BaseException as error:
        is_callers = isinstance(error, (InvalidUpdateError, UnstorableValueError, TypeError, ValueError))
        is_ours = isinstance(error, (HistoryError, StoreError))
        message = str(error) if is_ours else describe_failure(error, graphs.root).message
        return QueryAnswered(query.number, message, "refused" if is_callers else "failed")


async def _answer(
    graphs: Graphs, query: Query, /, graph: str = "", thread: str = "", checkpoint: Any = None, **options: Any
) -> str:
    if query.topic == "store":
        return to_text(await _use_store(graphs.store, **options))
    config = config_at(thread, checkpoint or {}, query.settings)
    async with graphs.made_for(graph, config) as made:
        if query.topic == "edit":
            with graphs.history.fenced(thread, options["claim"]):
                return to_text(await _edit(made, config, options["supersteps"]))
        # A long history is slow to read, and the runs on the loop must not wait for that.
        return await to_thread(lambda: to_text(_READERS[query.topic](made, config, **options)))


async def _use_store(store: Any, method: str, namespace: list[str] | None = None, **options: Any) -> Any:
    if method == "list":
        return {"namespaces": await store.alist_namespaces(**options)}
    found = await getattr(store, f"a{method}")(tuple(namespace or ()), **options)
    return {"items": [each.dict() for each in found]} if method == "search" else found and found.dict()


async def _edit(graph: Pregel, config: Config, supersteps: list[list[dict[str, Any]]]) -> Any:
    updates = [
        [(input_of(each) if "command" in each else each.get("values"), each.get("as_node")) for each in step]
        for step in supersteps
    ]
    checkpoint = checkpoint_of(await graph.abulk_update_state(config, updates))
    return {"checkpoint": checkpoint, CONF: checkpoint, "checkpoint_id": checkpoint["checkpoint_id"]}


def _drawing(graph: Pregel, config: Config, xray: int | bool) -> Any:
    drawn = graph.get_graph(xray=xray)
    nodes = [
        {
            "id": id,
            "type": "runnable",
            "data": {"name": node.name},
            **({"metadata": node.metadata} if node.metadata else {}),
        }
        for id, node in drawn.nodes.items()
    ]
    return {
        "nodes": nodes,
        "edges": [{key: each for key, each in edge._asdict().items() if each} for edge in drawn.edges],
    }


def _without_secret_defaults(schema: Any, name: str = "") -> Any:
    if not isinstance(schema, dict):
        return schema
    kept = (each for each in schema.items() if not (each[0] == "default" and is_secret_default(name, each[1])))
    return {key: _without_secret_defaults(part, key) for key, part in kept}


def _schemas(graph: Pregel, config: Config, **names: str) -> Any:
    from ...drawing.schemas import view_json_schema

    state = view_json_schema(f"{graph.name}State", graph.nodes[graph.program.entry].view)
    context = _without_secret_defaults(graph.get_context_jsonschema())
    return {
        **names,
        "input_schema": _without_secret_defaults(graph.get_input_jsonschema()),
        "output_schema": _without_secret_defaults(graph.get_output_jsonschema()),
        "state_schema": _without_secret_defaults(state),
        "config_schema": context,
        "context_schema": context,
    }


def _subgraphs(graph: Pregel, config: Config, **options: Any) -> Any:
    return {name: _schemas(inner, config) for name, inner in graph.get_subgraphs(**options)}


def _state(graph: Pregel, config: Config, subgraphs: bool) -> Any:
    return state_of(graph.get_state(config, subgraphs=subgraphs))


def _history(graph: Pregel, config: Config, limit: int, before: str | None, metadata: dict[str, Any]) -> Any:
    older = {CONF: {"checkpoint_id": before}} if before else None
    return [state_of(each) for each in graph.get_state_history(config, filter=metadata, before=older, limit=limit)]


def _summary(graph: Pregel, config: Config) -> Any:
    snapshot = graph.get_state(config)
    interrupts = {task.id: task.interrupts for task in snapshot.tasks if task.interrupts}
    return {"values": snapshot.values if snapshot.created_at else None, "interrupts": interrupts}


_READERS: dict[str, Callable[..., Any]] = {
    "drawing": _drawing,
    "schemas": _schemas,
    "subgraphs": _subgraphs,
    "state": _state,
    "history": _history,
    "summary": _summary,
    "output": lambda graph, config: output_at(graph, config)[1],
}
