"""Turns a request's settings into the config and the context that a graph is called with."""

from __future__ import annotations

import dataclasses
from contextlib import suppress
from typing import Any

from ..constants import CONF
from ..errors import did_you_mean
from ..pregel.graph import Pregel
from ..pregel.settings import UNSTORED_KEYS
from ..schema_classes import declares_fields
from .protocol.running import CALL_MODE, EditState, StartRun
from .protocol.settings import RunSettings
from .secrets import register_secret

_LONGEST_IN_METADATA = 200


def config_of(request: StartRun | EditState) -> dict[str, Any]:
    config = config_for(request.thread, request.settings)
    if request.checkpoint:
        config[CONF].update(checkpoint_id=request.checkpoint, checkpoint_ns=request.ns)
    if isinstance(request, StartRun) and request.calls != "live":
        config[CONF][CALL_MODE] = request.calls
    return config


def config_for(thread: str, settings: RunSettings) -> dict[str, Any]:
    given = {**settings.context, **settings.config.get(CONF, {})}
    # Only the request chooses the thread and the step.
    configurable = {key: value for key, value in given.items() if key not in ("checkpoint_id", "checkpoint_ns")}
    configurable["thread_id"] = thread
    # Settings are copied into each checkpoint's metadata. A long one, such as a prompt, is stored only with the run.
    long = [key for key, value in given.items() if isinstance(value, str) and len(value) > _LONGEST_IN_METADATA]
    if unstored := [*long, *(each.field for each in settings.withheld)]:
        configurable[UNSTORED_KEYS] = unstored
    for variable, secret in settings.secrets().items():
        register_secret(variable, secret)
    return {**settings.config, CONF: configurable}


def context_of(graph: Pregel, settings: RunSettings) -> Any:
    schema = graph.context_schema
    context = dict(settings.context)
    if dataclasses.is_dataclass(schema):
        # A preset may be older than the class, and `configurable` has every key in any case.
        known = [each.name for each in dataclasses.fields(schema)]
        for key in [key for key in context if key not in known]:
            print(f"The context has no field named {key!r}, so only the config has it. {did_you_mean(key, known)}")
            del context[key]
    if context or not declares_fields(schema):
        return context or None
    # With no context at all, a class's defaults would never be applied.
    with suppress(TypeError, ValueError):
        return schema()
    return None
