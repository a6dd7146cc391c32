"""Applies a node's `TracePolicy` to what tracers record of it. Other callbacks, and event streams, see all."""

from __future__ import annotations

from typing import Any

from langchain_core.tracers import BaseTracer

from ..pregel.policies import TracePolicy


def under_policy(handler: Any, policy: TracePolicy) -> Any:
    is_recorder = isinstance(handler, BaseTracer) and not hasattr(handler, "tap_output_aiter")
    return _Filtered(handler, policy) if is_recorder else handler


class _Filtered:
    def __init__(self, tracer: BaseTracer, policy: TracePolicy) -> None:
        self._tracer, self._policy = tracer, policy

    def __getattr__(self, name: str) -> Any:
        return getattr(self._tracer, name)

    def on_chain_start(self, serialized: Any, inputs: Any, **details: Any) -> None:
        process = self._policy.process_inputs
        self._tracer.on_chain_start(serialized, process(inputs) if process else inputs, **details)

    def on_chain_end(self, outputs: Any, **details: Any) -> None:
        process = self._policy.process_outputs
        self._tracer.on_chain_end(process(outputs) if process else outputs, **details)
