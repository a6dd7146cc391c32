"""Turns a request's settings into the config and the context that a graph is called with."""

from __future__ import annotations

import dataclasses
from contextlib import suppress
from functools import reduce
from operator import getitem
from typing import Any

from ..constants import CONF
from ..pregel.graph import Pregel
from ..pregel.settings import UNSTORED_KEYS
from .protocol import EditState, StartRun, TryNode
from .run_settings import RunSettings
from .secrets import hide_too


def config_of(request: StartRun | EditState | TryNode) -> dict[str, Any]:
    settings = request.settings
    given = {**settings.context, **settings.config.get(CONF, {})}
    # Which thread and step this is, is for the request to say.
    address = {key: value for key, value in given.items() if key not in ("checkpoint_id", "checkpoint_ns")}
    address["thread_id"] = request.thread
    if not isinstance(request, TryNode) and request.checkpoint:
        address.update(checkpoint_id=request.checkpoint, checkpoint_ns=request.ns)
    if settings.withheld:
        address[UNSTORED_KEYS] = [each.path[-1] for each in settings.withheld]
        _hide_secrets_of(settings)
    return {**settings.config, CONF: address}


def context_of(graph: Pregel, settings: RunSettings) -> Any:
    schema = graph.context_schema
    if settings.context or not (dataclasses.is_dataclass(schema) or hasattr(schema, "model_fields")):
        return settings.context or None
    # With no context at all, a class's defaults would never be applied.
    with suppress(TypeError, ValueError):
        return schema()
    return None


def _hide_secrets_of(settings: RunSettings) -> None:
    for each in settings.withheld:
        # One that nothing has supplied is absent.
        with suppress(LookupError, TypeError):
            secret: Any = reduce(getitem, each.path, vars(settings))  # type: ignore[arg-type]
            if isinstance(secret, str):
                hide_too(each.variable, secret)
