"""/threads, and their state and history."""

import asyncio
import json
from collections.abc import Collection
from typing import Any, Literal
from uuid import uuid4

from studio.runner.serving.refusals import Conflict
from studio.runner.serving.service import Service
from studio.runner.serving.threads import Order, ServedThread, ThreadStatus, Wanted, contains
from studio.server.endpoints import Json, Limit, Name, Object, Offset, Options, Routes, Several, selected, timestamp
from studio.server.options import Checkpoint, Command, Placed

routes = Routes()

# The worker reads each one's values, and is spared a wait for every question.
_THREADS_READ_AT_ONCE = 20
_NO_SUMMARY = '{"values":null,"interrupts":{}}'
_NO_STATE: Object = {"values": {}, "next": [], "tasks": [], "interrupts": []} | dict.fromkeys(
    ["metadata", "created_at", "checkpoint", "parent_checkpoint", "checkpoint_id", "parent_checkpoint_id"]
)


class Update(Options):
    values: Any = None
    command: Command | None = None
    as_node: str | None = None


class Superstep(Options):
    updates: list[Update]


class Change(Options):
    metadata: Object = {}


class Creation(Change):
    thread_id: Name | None = None
    if_exists: Literal["raise", "do_nothing"] = "raise"
    supersteps: list[Superstep] = []


class Filter(Change):
    values: Object = {}
    status: ThreadStatus | None = None


class Search(Filter):
    ids: list[str] = []
    limit: Limit = 10
    offset: Offset = 0
    sort_by: Order = "updated_at"
    sort_order: Literal["asc", "desc"] = "desc"
    select: list[str] = []


class Pruning(Options):
    thread_ids: list[str]
    strategy: Literal["delete"] = "delete"


class Reading(Placed):
    subgraphs: bool = False
    select: Several[str] = []


class Edit(Placed):
    values: Any = None
    as_node: str | None = None


class Before(Checkpoint):
    configurable: Checkpoint | None = None


class Past(Placed):
    limit: Limit = 10
    before: str | Before | None = None
    metadata: Object = {}
    select: list[str] = []


@routes.at("POST", "/threads")
async def create(service: Service, options: Creation) -> Json:
    id = options.thread_id or str(uuid4())
    is_new = await service.database.write(service.threads.create, id, options.metadata)
    if not is_new and options.if_exists == "raise":
        raise Conflict(f"There is a thread {id!r} already.")
    if is_new and options.supersteps:
        steps = [[_update_of(each) for each in step.updates] for step in options.supersteps]
        try:
            await service.edit(await service.thread(id), {}, steps)
        except Exception:
            await service.delete(id)
            raise
    return await get(service, id)


@routes.at("POST", "/threads/search")
async def search(service: Service, options: Search) -> Json:
    wanted = Wanted(options.metadata, options.status, options.ids, options.sort_by, options.sort_order == "asc")
    if options.values:
        threads = (await _holding(service, wanted, options.values, options.offset + options.limit))[options.offset :]
    else:
        threads = await service.page(wanted, options.offset, options.limit)
    records: list[Json] = []
    for start in range(0, len(threads), _THREADS_READ_AT_ONCE):
        some = threads[start : start + _THREADS_READ_AT_ONCE]
        records += await asyncio.gather(*(_record(service, each, options.select) for each in some))
    return Json(f"[{','.join(records)}]")


@routes.at("POST", "/threads/count")
async def count(service: Service, options: Filter) -> int:
    wanted = Wanted(options.metadata, options.status)
    return len(await (_holding(service, wanted, options.values) if options.values else service.search(wanted)))


@routes.at("POST", "/threads/prune")
async def prune(service: Service, options: Pruning) -> Object:
    found = [id for id in set(options.thread_ids) if await service.find(id)]
    for id in found:
        await service.delete(id)
    return {"pruned_count": len(found)}


@routes.at("GET", "/threads/{id}")
async def get(service: Service, id: str) -> Json:
    return await _record(service, await service.thread(id))


@routes.at("PATCH", "/threads/{id}")
async def update(service: Service, options: Change, id: str) -> Json:
    await service.add_metadata(await service.thread(id), options.metadata)
    return await get(service, id)


@routes.at("DELETE", "/threads/{id}")
async def delete(service: Service, id: str) -> None:
    await service.delete((await service.thread(id)).id)


@routes.at("POST", "/threads/{id}/copy")
async def copy(service: Service, id: str) -> Json:
    return await get(service, await service.copy(await service.thread(id)))


@routes.at("POST", "/threads/{id}/state/checkpoint")
@routes.at("GET", "/threads/{id}/state", "/threads/{id}/state/{checkpoint}")
async def state(service: Service, options: Reading, id: str, checkpoint: str | None = None) -> Any:
    thread, place = await service.thread(id), options.place | ({"checkpoint_id": checkpoint} if checkpoint else {})
    if thread.graph is None:
        return selected(_NO_STATE, options.select)
    text = await service.read(thread, "state", checkpoint=place, subgraphs=options.subgraphs)
    return selected(json.loads(text), options.select) if options.select else Json(text)


@routes.at("POST", "/threads/{id}/state")
async def edit(service: Service, options: Edit, id: str) -> Json:
    update = {"values": options.values, "as_node": options.as_node}
    return Json(await service.edit(await service.thread(id), options.place, [[update]]))


@routes.at("GET", "/threads/{id}/history")
@routes.at("POST", "/threads/{id}/history")
async def history(service: Service, options: Past, id: str) -> Any:
    thread, before = await service.thread(id), options.before
    if thread.graph is None:
        return []
    if isinstance(before, Before):
        before = (before.configurable or before).checkpoint_id
    narrowing = {"limit": options.limit, "before": before, "metadata": options.metadata}
    text = await service.read(thread, "history", checkpoint=options.place, **narrowing)
    return [selected(each, options.select) for each in json.loads(text)] if options.select else Json(text)


def _update_of(update: Update) -> Object:
    command = {"command": update.command.model_dump(exclude_unset=True)} if update.command else {}
    return {"values": update.values, "as_node": update.as_node, **command}


async def _holding(service: Service, wanted: Wanted, values: Object, limit: int | None = None) -> list[ServedThread]:
    found = []
    for id in await service.search(wanted):
        thread = await service.find(id)
        if thread and contains(json.loads(await _summary(service, thread))["values"], values):
            found.append(thread)
            if len(found) == limit:
                break
    return found


async def _summary(service: Service, thread: ServedThread) -> str:
    has_state = thread.revision.checkpoint and thread.graph in service.workers.graphs
    return await service.read(thread, "summary") if has_state else _NO_SUMMARY


async def _record(service: Service, thread: ServedThread, select: Collection[str] = ()) -> Json:
    record = {
        "thread_id": thread.id,
        "created_at": timestamp(thread.created),
        "updated_at": timestamp(thread.updated),
        "state_updated_at": timestamp(thread.state_updated),
        "metadata": thread.metadata,
        "status": thread.status,
        "config": {},
        "context": {},
    }
    if not select:
        # The two objects are joined as text, so the values are not parsed only to be written again.
        return Json(f"{Json.of(record)[:-1]},{(await _summary(service, thread))[1:]}")
    if not record.keys() >= set(select):
        record |= json.loads(await _summary(service, thread))
    return Json.of(selected(record, select))
