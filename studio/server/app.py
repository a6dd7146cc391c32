"""The API as one application, and the running of it on a socket until it is told to stop."""

import asyncio
import logging
from collections.abc import Collection
from importlib.metadata import version
from socket import socket

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from studio.runner.serving.service import Service
from studio.server import assistants, runs, store, threads
from studio.server.endpoints import Object, Routes, reply
from studio.server.guard import Guard

_SECONDS_FOR_OPEN_REQUESTS = 3

routes = Routes()


@routes.at("GET", "/ok")
async def health(service: Service) -> Object:
    await service.workers.ready()
    return {"ok": True}


@routes.at("GET", "/info")
async def info(service: Service) -> Object:
    return {
        "version": version("stepgraph"),
        "flags": {"assistants": True, "crons": False, "langsmith": False, "strict_resume": True},
        "code_versions": {name: graph.code_version for name, graph in service.workers.graphs.items()},
    }


def server_for(service: Service, key: str, origins: Collection[str]) -> uvicorn.Server:
    app = Starlette(
        routes=[*runs.routes, *threads.routes, *assistants.routes, *store.routes, *routes],
        exception_handlers={HTTPException: _refuse},
    )
    app.state.service = service
    config = uvicorn.Config(
        Guard(app, key, origins),
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=_SECONDS_FOR_OPEN_REQUESTS,
    )
    config.load()
    logging.getLogger("uvicorn.error").addFilter(_is_news)
    return uvicorn.Server(config)


async def run_until_stopped(server: uvicorn.Server, service: Service, listener: socket) -> None:
    async with asyncio.TaskGroup() as tasks:
        working = tasks.create_task(service.dispatcher.keep_working())
        await server.serve([listener])
        working.cancel()


def _is_news(record: logging.LogRecord) -> bool:
    """A stream that is cut off as the server stops is no fault: its client comes back for the rest."""
    return not (record.exc_info and record.exc_info[0] is asyncio.CancelledError)


async def _refuse(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    detail = error.detail
    if error.status_code in (404, 405):
        offered = "It offers assistants, threads, runs and the store."
        detail = f"This server does not support {request.method} {request.url.path}. {offered}"
    return reply({"detail": detail}, error.status_code)
