"""Runs, on a thread or stateless."""

from dataclasses import replace
from typing import Annotated, Any, Literal
from urllib.parse import quote
from uuid import uuid4

from pydantic import Field
from starlette.responses import Response

from engine.errors import did_you_mean
from engine.worker.protocol.settings import RunSettings
from studio.errors import WrongCall
from studio.runner.serving.feed import Feed
from studio.runner.serving.queue import Cancel, RunStatus, ServedRun
from studio.runner.serving.refusals import Conflict, Missing
from studio.runner.serving.service import Service
from studio.server.endpoints import Limit, Object, Offset, Options, Routes, Several, reply, selected, timestamp
from studio.server.following import Following, events, outcome
from studio.server.options import Command, Configured, Placed

routes = Routes()

Mode = Literal[
    "values", "updates", "messages", "messages-tuple", "custom", "debug", "tasks", "checkpoints", "events", "tools"
]


class Start(Configured, Placed):
    assistant_id: str
    input: Any = None
    command: Command | None = None
    stream_mode: Several[Mode] = ["values"]
    stream_subgraphs: bool = False
    stream_resumable: bool = False
    interrupt_before: Several[str] = []
    interrupt_after: Several[str] = []
    multitask_strategy: Literal["reject", "interrupt", "rollback", "enqueue"] = "enqueue"
    if_not_exists: Literal["reject", "create"] = "reject"
    on_disconnect: Literal["cancel", "continue"] = "continue"
    on_completion: Literal["delete", "keep"] | None = None
    after_seconds: Annotated[float, Field(ge=0, le=10**9)] = 0
    durability: Literal["sync", "async", "exit"] = "sync"
    checkpoint_during: bool = True
    strict_resume: bool = True
    """The engine is always strict."""


class Wait(Start):
    stream_mode: Several[Mode] = []


class Batch(Options):
    batch: Annotated[list[Start], Field(max_length=1000)]


class Page(Options):
    limit: Limit = 10
    offset: Offset = 0
    status: RunStatus | Literal["timeout"] | None = None
    select: Several[str] = []


class Joining(Options):
    cancel_on_disconnect: bool = False


class Listening(Joining):
    stream_mode: Several[Mode] = []
    last_event_id: Annotated[int, Field(ge=-1, lt=2**63)] = 0


class Cancelling(Options):
    action: Cancel = "interrupt"
    wait: bool = False


class CancellingMany(Cancelling):
    thread_id: str | None = None
    run_ids: list[str] = []
    status: Literal["pending", "running", "all"] | None = None


@routes.at("POST", "/threads/{thread}/runs", "/runs")
async def create(service: Service, options: Start, thread: str | None = None) -> Response:
    run, _ = await _submit(service, options, await _prepare(service, options, thread))
    stored = await service.database.read(service.queue.get, run.id)
    return reply(_record(service, stored or run), headers={"Content-Location": _path_of(run)})


@routes.at("POST", "/runs/batch")
async def create_many(service: Service, options: Batch) -> list[Object]:
    prepared = [(each, await _prepare(service, each, None)) for each in options.batch]
    for each, run in prepared:
        await _submit(service, each, run)
    return [_record(service, await _find(service, run.thread, run.id)) for _, run in prepared]


@routes.at("POST", "/threads/{thread}/runs/wait", "/runs/wait")
async def wait(service: Service, options: Wait, thread: str | None = None) -> Response:
    run, feed = await _submit(service, options, await _prepare(service, options, thread))
    return _following(service, run, "join", outcome(service, feed), cancels=options.on_disconnect == "cancel")


@routes.at("POST", "/threads/{thread}/runs/stream", "/runs/stream")
async def stream(service: Service, options: Start, thread: str | None = None) -> Response:
    run, feed = await _submit(service, options, await _prepare(service, options, thread))
    body = events(service, await service.dispatcher.follow(feed.run, is_streamed=True))
    return _following(service, run, "stream", body, cancels=options.on_disconnect == "cancel")


@routes.at("GET", "/threads/{thread}/runs")
async def list_runs(service: Service, options: Page, thread: str) -> list[Object]:
    await service.thread(thread)
    runs = await service.database.read(service.queue.of, thread, options.status, options.limit, options.offset)
    return [selected(_record(service, run), options.select) for run in runs]


@routes.at("GET", "/threads/{thread}/runs/{id}")
async def get(service: Service, thread: str, id: str) -> Object:
    return _record(service, await _find(service, thread, id))


@routes.at("DELETE", "/threads/{thread}/runs/{id}")
async def delete(service: Service, thread: str, id: str) -> None:
    if not (await _find(service, thread, id)).is_finished:
        raise Conflict(f"The run {id} has not ended. Cancel it first.")
    await service.database.write(service.catalogue.history.write, service.queue.deleting(id))


@routes.at("GET", "/threads/{thread}/runs/{id}/join")
async def join(service: Service, options: Joining, thread: str, id: str) -> Response:
    run = await _find(service, thread, id)
    body = outcome(service, await service.dispatcher.follow(id))
    return _following(service, run, "join", body, cancels=options.cancel_on_disconnect)


@routes.at("GET", "/threads/{thread}/runs/{id}/stream")
async def join_stream(service: Service, options: Listening, thread: str, id: str) -> Response:
    run = await _find(service, thread, id)
    for mode in set(options.stream_mode) - {*run.call["stream_mode"], "values"}:
        raise WrongCall(f"This run does not stream {mode!r}. Ask for that mode when you create a run.")
    body = events(
        service, await service.dispatcher.follow(id, is_streamed=True), options.last_event_id, options.stream_mode
    )
    return _following(service, run, "stream", body, cancels=options.cancel_on_disconnect)


@routes.at("POST", "/threads/{thread}/runs/{id}/cancel")
async def cancel(service: Service, options: Cancelling, thread: str, id: str) -> None:
    if (await _find(service, thread, id)).is_finished:
        raise Missing(f"The run {id} has ended, so there is nothing to cancel.")
    await service.cancel([id], options.action, waits=options.wait)


@routes.at("POST", "/runs/cancel")
async def cancel_many(service: Service, options: CancellingMany) -> None:
    if not (options.status or options.run_ids):
        raise WrongCall("Say which runs to cancel: by status, or by thread_id and run_ids.")
    ids = [
        id
        for id, status in (await service.database.read(service.queue.unfinished, options.thread_id)).items()
        if options.status in (None, "all", status) and (not options.run_ids or id in options.run_ids)
    ]
    await service.cancel(ids, options.action, waits=options.wait)


async def _prepare(service: Service, options: Start, thread: str | None) -> ServedRun:
    """Checks all that can be checked before the run is accepted."""
    assistant = await service.database.read(service.assistants.get, options.assistant_id)
    nodes = ["*", *(node.id for node in service.workers.require(assistant.graph).shape.nodes)]
    for name in {*options.interrupt_before, *options.interrupt_after}.difference(nodes):
        raise WrongCall(f"There is no node {name!r} to interrupt at. {did_you_mean(name, nodes[1:])}")
    if options.command and options.input is not None:
        raise WrongCall("A run takes an input or a command, not both.")
    if thread and options.on_completion == "delete":
        raise WrongCall("Only a stateless run's thread can be deleted on completion.")
    given = options.settings_over(RunSettings())
    configured = given.config.get("configurable", {}).get("checkpoint_id")
    call = {
        "assistant_id": assistant.id,
        "input": options.input,
        "command": options.command and options.command.model_dump(exclude_unset=True),
        "checkpoint": options.place or ({"checkpoint_id": str(configured)} if configured else {}),
        "subgraphs": options.stream_subgraphs,
        "durability": options.durability if options.checkpoint_during else "exit",
        **options.model_dump(include={"stream_mode", "interrupt_before", "interrupt_after", "multitask_strategy"}),
    }
    is_stateless = thread is None and options.on_completion != "keep"
    id = thread or str(uuid4())
    if not is_stateless and (thread is None or options.if_not_exists == "create"):
        await service.database.write(service.threads.create, id, {})
    inherited = {} if is_stateless else (await service.thread(id)).metadata
    metadata = inherited | given.config.get("metadata", {}) | options.metadata
    metadata |= {"graph_id": assistant.graph, "assistant_id": assistant.id}
    settings = service.assistants.settings_for(assistant, replace(given, config=given.config | {"metadata": metadata}))
    call = {name: value for name, value in call.items() if value is not None}
    return ServedRun(str(uuid4()), id, assistant.graph, call, settings, is_stateless, options.stream_resumable)


async def _submit(service: Service, options: Start, run: ServedRun) -> tuple[ServedRun, Feed]:
    feed = await service.dispatcher.submit(run, options.multitask_strategy, options.after_seconds)
    names = {"graph_id": run.graph, "assistant_id": run.call["assistant_id"]}
    if not run.is_stateless and not (thread := await service.thread(run.thread)).metadata.items() >= names.items():
        await service.add_metadata(thread, names)
    return run, feed


async def _find(service: Service, thread: str, id: str) -> ServedRun:
    run = await service.database.read(service.queue.get, id)
    if run is None or run.thread != thread:
        raise Missing(f"The thread {thread!r} has no run {id!r}.")
    return run


def _following(service: Service, run: ServedRun, way: str, body: Any, *, cancels: bool) -> Response:
    headers = {"Content-Location": _path_of(run), "Location": f"{_path_of(run)}/{way}"}
    kind = "text/event-stream" if way == "stream" else "application/json"
    to_cancel = [run.id] if cancels else []
    return Following(body, kind, headers, lambda: service.dispatcher.cancel(to_cancel, "interrupt"))


def _path_of(run: ServedRun) -> str:
    return f"/threads/{quote(run.thread, safe='')}/runs/{run.id}"


def _record(service: Service, run: ServedRun) -> Object:
    settings = service.assistants.shown(run.settings)
    return {
        "run_id": run.id,
        "thread_id": run.thread,
        "assistant_id": run.call["assistant_id"],
        "created_at": timestamp(run.created),
        "updated_at": timestamp(run.updated),
        "status": run.status,
        "metadata": settings.config["metadata"],
        "multitask_strategy": run.call["multitask_strategy"],
        "kwargs": {"input": None, "command": None, **run.call, "config": settings.config, "context": settings.context},
    }
