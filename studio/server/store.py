"""/store. The worker holds the store, because its embedding function is the user's code."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, PositiveFloat, PositiveInt

from studio.runner.serving.service import Service
from studio.server.endpoints import Json, Limit, Object, Offset, Options, Routes

routes = Routes()


class Address(Options):
    namespace: Annotated[
        list[str], BeforeValidator(lambda given: given.split(".") if type(given) is str else given)
    ] = []
    key: str


class Getting(Address):
    refresh_ttl: bool | None = None


class Putting(Address):
    value: Object
    index: Literal[False] | list[str] | None = None
    ttl: PositiveFloat | None = None


class Search(Options):
    namespace: Annotated[list[str], Field(alias="namespace_prefix")] = []
    filter: Object | None = None
    query: str | None = None
    limit: Limit = 10
    offset: Offset = 0
    refresh_ttl: bool | None = None


class Listing(Options):
    prefix: list[str] | None = None
    suffix: list[str] | None = None
    max_depth: PositiveInt | None = None
    limit: Limit = 100
    offset: Offset = 0


@routes.at("GET", "/store/items")
async def get(service: Service, options: Getting) -> Json:
    return await _use(service, "get", options)


@routes.at("PUT", "/store/items")
async def put(service: Service, options: Putting) -> None:
    await _use(service, "put", options)


@routes.at("DELETE", "/store/items")
async def delete(service: Service, options: Address) -> None:
    await _use(service, "delete", options)


@routes.at("POST", "/store/items/search")
async def search(service: Service, options: Search) -> Json:
    return await _use(service, "search", options)


@routes.at("POST", "/store/namespaces")
async def list_namespaces(service: Service, options: Listing) -> Json:
    return await _use(service, "list", options)


async def _use(service: Service, method: str, options: Options) -> Json:
    return Json(
        await service.workers.query(
            "store", method=method, **{name: each for name, each in options if each is not None}
        )
    )
