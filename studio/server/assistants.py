"""/assistants"""

from dataclasses import replace
from typing import Annotated, Literal

from pydantic import Field
from starlette.responses import Response

from engine.worker.protocol.serving import Topic
from engine.worker.protocol.settings import RunSettings
from studio.errors import WrongCall
from studio.runner.overrides.presets import Preset
from studio.runner.serving.refusals import Conflict
from studio.runner.serving.service import Service
from studio.runner.serving.threads import Wanted, contains
from studio.server.endpoints import Json, Limit, Name, Object, Offset, Options, Routes, reply, selected, timestamp
from studio.server.options import Configured

routes = Routes()


class Change(Configured):
    graph_id: str | None = None
    name: str | None = None
    description: str | None = None


class Creation(Change):
    graph_id: str
    assistant_id: Name | None = None
    if_exists: Literal["raise", "do_nothing"] = "raise"


class Filter(Options):
    metadata: Object = {}
    graph_id: str | None = None
    name: str = ""


class Search(Filter):
    limit: Limit = 10
    offset: Offset = 0
    sort_by: Literal["assistant_id", "graph_id", "name", "created_at", "updated_at"] = "created_at"
    sort_order: Literal["asc", "desc"] = "desc"
    select: list[str] = []


class Versions(Options):
    metadata: Object = {}
    limit: Limit = 10
    offset: Offset = 0


class Version(Options):
    version: int


class Deletion(Options):
    delete_threads: bool = False


class Drawing(Options):
    xray: Annotated[int | bool, Field(union_mode="left_to_right")] = False


class Depth(Options):
    recurse: bool = False


@routes.at("POST", "/assistants")
def create(service: Service, options: Creation) -> Object:
    if existing := options.assistant_id and service.assistants.find(options.assistant_id):
        if options.if_exists == "raise":
            raise Conflict(f"There is an assistant {options.assistant_id!r} already.")
        return _record(service, existing)
    more = {"metadata": options.metadata, "description": options.description, "id": options.assistant_id}
    settings = options.settings_over(RunSettings())
    return _record(service, service.assistants.create(options.graph_id, options.name or "Untitled", settings, **more))


@routes.at("POST", "/assistants/search")
async def search(service: Service, options: Search) -> Response:
    found = sorted(
        await _matching(service, options), key=lambda each: each[options.sort_by], reverse=options.sort_order == "desc"
    )
    end = options.offset + options.limit
    page = [selected(each, options.select) for each in found[options.offset : end]]
    return reply(page, headers={"X-Pagination-Next": str(end)} if end < len(found) else None)


@routes.at("POST", "/assistants/count")
async def count(service: Service, options: Filter) -> int:
    return len(await _matching(service, options))


@routes.at("GET", "/assistants/{id}")
async def get(service: Service, id: str) -> Object:
    return _record(service, await _find(service, id))


@routes.at("PATCH", "/assistants/{id}")
def update(service: Service, options: Change, id: str) -> Object:
    assistants, before = service.assistants, service.assistants.get(id)
    graph = options.graph_id or before.graph
    settings = options.settings_over(service.workers.secret_filter_for(graph).restored(before.settings))
    assistants.save(before, graph, settings, before.metadata | options.metadata)
    assistants.presets.move(before.id, graph)
    assistants.presets.rename(before.id, options.name or before.name)
    return _record(service, assistants.presets.describe(before.id, options.description or before.description))


@routes.at("DELETE", "/assistants/{id}")
async def delete(service: Service, options: Deletion, id: str) -> None:
    assistant = await _find(service, id)
    if not await service.database.read(service.assistants.presets.get, assistant.id):
        raise WrongCall(f"The graph {assistant.graph!r} always has its own assistant. Take it out of the manifest.")
    for thread in await service.search(Wanted({"assistant_id": assistant.id})) if options.delete_threads else ():
        await service.delete(thread)
    await service.database.write(service.assistants.presets.delete, assistant.id)


@routes.at("POST", "/assistants/{id}/versions")
async def versions(service: Service, options: Versions, id: str) -> list[Object]:
    assistant = await _find(service, id)
    saved = await service.database.read(service.assistants.presets.versions, assistant.id) or [assistant]
    found = [replace(each, created=each.saved) for each in saved if contains(each.metadata, options.metadata)]
    return [_record(service, each) for each in found[options.offset :][: options.limit]]


@routes.at("POST", "/assistants/{id}/latest")
def set_latest(service: Service, options: Version, id: str) -> Object:
    assistant = service.assistants.stored(service.assistants.get(id))
    return _record(service, service.assistants.presets.go_back(assistant.id, options.version))


@routes.at("GET", "/assistants/{id}/graph")
async def drawing(service: Service, options: Drawing, id: str) -> Json:
    return await _ask(service, id, "drawing", xray=options.xray)


@routes.at("GET", "/assistants/{id}/schemas")
async def schemas(service: Service, id: str) -> Json:
    return await _ask(service, id, "schemas", graph_id=(await _find(service, id)).graph)


@routes.at("GET", "/assistants/{id}/subgraphs", "/assistants/{id}/subgraphs/{namespace}")
async def subgraphs(service: Service, options: Depth, id: str, namespace: str | None = None) -> Json:
    return await _ask(service, id, "subgraphs", namespace=namespace, recurse=options.recurse)


async def _find(service: Service, id: str) -> Preset:
    return await service.database.read(service.assistants.get, id)


async def _ask(service: Service, id: str, topic: Topic, **arguments: object) -> Json:
    assistant = await _find(service, id)
    settings = service.assistants.settings_for(assistant, RunSettings())
    return Json(await service.workers.query(topic, settings, graph=assistant.graph, **arguments))


async def _matching(service: Service, wanted: Filter) -> list[Object]:
    return [
        _record(service, each)
        for each in await service.database.read(service.assistants.all)
        if wanted.graph_id in (None, each.graph)
        and wanted.name.casefold() in each.name.casefold()
        and contains(each.metadata, wanted.metadata)
    ]


def _record(service: Service, assistant: Preset) -> Object:
    settings = service.assistants.shown(assistant.settings)
    return {
        "assistant_id": assistant.id,
        "graph_id": assistant.graph,
        "name": assistant.name,
        "description": assistant.description,
        "config": settings.config,
        "context": settings.context,
        "metadata": assistant.metadata,
        "version": assistant.version,
        "created_at": timestamp(assistant.created),
        "updated_at": timestamp(assistant.updated),
    }
