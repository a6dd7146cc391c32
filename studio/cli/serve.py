"""`stepgraph serve`."""

import asyncio
import json
import logging
import os
import secrets
import signal
import socket
import sys
from collections.abc import Collection
from contextlib import closing, suppress
from dataclasses import dataclass
from importlib.util import find_spec
from urllib.parse import urlsplit

from engine.database import shown
from studio.cli.terminal import say
from studio.errors import StepgraphError, WrongCall
from studio.project.manifest import place_of
from studio.project.needs import own_install_command
from studio.project.project import Project
from studio.runner.serving.service import Service

KEY_VARIABLE = "STEPGRAPH_API_KEY"

_LOOPBACK = "127.0.0.1"
# What would be wrong if a manifest with the section were served as if it had none.
_UNHONOURED = {
    "auth": "every holder of the key could read and change every user's threads",
    "http": "its routes, middleware and restrictions would be missing",
    "encryption": "history would be stored in the clear",
    "checkpointer": "threads would be kept for ever, in Stepgraph's own history",
}


@dataclass(frozen=True)
class ServeOptions:
    port: int
    max_runs: int
    origins: Collection[str]
    ignored: Collection[str]


def serve_project(project: Project, graph: str | None, options: ServeOptions) -> None:
    if missing := [name for name in ("starlette", "uvicorn") if not find_spec(name)]:
        raise StepgraphError(f"Serving needs the extra `serve`. Install it with: {own_install_command(*missing)}")
    _check_manifest(project, options.ignored)
    origins = [_origin_of(each) for each in options.origins]
    logging.basicConfig(format="%(asctime)s %(message)s", level=logging.WARNING)
    # uvicorn passes the signal on once it has stopped, and the runs under way have yet to be handed back.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with _listen(options.port) as listener, suppress(KeyboardInterrupt):
        asyncio.run(_serve(project, graph, options.max_runs, origins, listener))


async def _serve(
    project: Project, graph: str | None, max_runs: int, origins: list[str], listener: socket.socket
) -> None:
    with closing(Service(project, graph, max_runs)) as service:
        # Imported only now, while the worker is importing the project.
        from studio.server.app import run_until_stopped, server_for

        given = (os.environ.get(KEY_VARIABLE) or service.workers.variables.get(KEY_VARIABLE, "")).strip()
        key = given or secrets.token_urlsafe(32)
        server = server_for(service, key, origins)
        await service.workers.ready()
        print(f"History: {shown(project.history)}")
        print(f"Key: from {KEY_VARIABLE}" if given else f"Key: {key} (set {KEY_VARIABLE} to keep one)")
        say(f"Serving {', '.join(service.workers.graphs)} at http://{_LOOPBACK}:{listener.getsockname()[1]}")
        await run_until_stopped(server, service, listener)


def _check_manifest(project: Project, ignored: Collection[str]) -> None:
    if unknown := [section for section in ignored if section not in _UNHONOURED]:
        raise WrongCall(f"--ignore takes {', '.join(_UNHONOURED)}, and not {unknown[0]!r}.")
    sections = json.loads(project.path.read_bytes()) if project.graph_names() else {}
    for section, harm in _UNHONOURED.items():
        if sections.get(section) and section not in ignored:
            raise StepgraphError(
                f'{place_of(project.path, section)}: Stepgraph does not support "{section}", so {harm}. '
                f"To serve the project all the same, pass --ignore {section}."
            )


def _origin_of(given: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(given.lower())
        if parts.scheme and parts.netloc and "*" not in given and parts.path in ("", "/"):
            return f"{parts.scheme}://{parts.netloc}"
    raise WrongCall(f"{given!r} is not a web origin. Name each one in full, as in http://localhost:3000.")


def _listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((_LOOPBACK, port), backlog=2048)
    except OSError as error:
        raise StepgraphError(
            f"Port {port} cannot be used ({os.strerror(error.errno or 0)}). Choose another with --port."
        ) from error
    # Or each response's second write would wait 40 ms. Accepted connections inherit it.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
