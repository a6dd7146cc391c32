"""Runs one node alone, on a state that it is handed. There is no thread, so nothing is saved."""

from __future__ import annotations

from typing import Any

from ...checkpoint.decoder import decode
from ...checkpoint.encoder import encode
from ...checkpoint.records import Route, new_checkpoint_id
from ...constants import END, ROOT
from ...pregel.drivers import Procedure
from ...pregel.execute import execute
from ...pregel.graph import Pregel
from ...pregel.loop import Run
from ...pregel.settings import resolve_settings
from ...pregel.task import tasks_at
from ..configuring import config_for
from ..failures import Refusal
from ..loading.describe import graph_holding
from ..protocol.inquiries import NodeTried, TryNode
from .debugger import Debugger


def run_alone(
    root: Pregel, request: TryNode, debugger: Debugger, context: Any, *, is_async: bool
) -> Procedure[NodeTried]:
    graph, name = graph_holding(root, request.node), request.node[-1]
    config = config_for(request.thread, request.settings)
    unsaved = graph.copy({"checkpointer": None, "store": root.store})
    run = Run(unsaved, resolve_settings(unsaved, config, context=context, observer=debugger), is_async=is_async)
    state = graph.program.state
    input = decode(request.input)
    run.values = state.initial()
    if request.is_sent:
        route = Route("", name, payload=[input])
    elif not (state.is_root or isinstance(input, dict | None)):
        raise Refusal("The state must be a JSON object.")
    else:
        route = Route("", name)
        run.values.update({ROOT: input} if state.is_root else input or {})
    run.checkpoint = run.checkpoint._replace(id=new_checkpoint_id(), step=0, routes=[route])
    run.begin()
    [task] = run.tasks = tasks_at(run.checkpoint, graph.program, "")
    yield from execute(run, task)
    return NodeTried(
        tuple((key, encode(value, describes=True)) for key, value in task.writes or ()),
        tuple(route.target for route in task.routes if route.target != END) if task.finished else (),
        tuple(encode(question.value, describes=True) for question in task.questions),
        (task.notes or {}).get("output", ""),
        debugger.failure_of(task.raised) if task.raised else None,
        task.microseconds / 1e6,
    )
