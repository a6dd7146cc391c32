"""Answers the runner's inquiries about pins, which need the project's own classes."""

from __future__ import annotations

from ...checkpoint.states import States
from ...constants import ROOT
from ...pregel.graph import Pregel
from ...pregel.program import Program
from ..editing.fitting import SchemaMismatch
from ..editing.forms import form_of, holds_messages, state_form
from ..failures import Refusal
from ..loading.describe import graph_holding
from ..protocol.faults import Fault
from ..protocol.loading import Schema
from ..protocol.pins import (
    CheckPins,
    DescribeOutput,
    OutputDescribed,
    Pin,
    PinAnswer,
    PinInquiry,
    PinsChecked,
    PinTaken,
)
from .outputs import made_reusable, routes_of, writes_of
from .replies import parts_of


def answer_about_pins(inquiry: PinInquiry, graph: Pregel) -> PinAnswer:
    if isinstance(inquiry, CheckPins):
        return PinsChecked(tuple(_fault_in(Pin.from_fields(fields), graph) for fields in inquiry.pins))
    if isinstance(inquiry, DescribeOutput):
        return OutputDescribed(_form_for(graph_holding(graph, inquiry.node).program))
    pin = Pin.from_fields(inquiry.pin)
    history = graph.checkpointer.history
    row = history.find(inquiry.thread, inquiry.ns, inquiry.checkpoint)
    before = States(history, inquiry.thread).at(row) if row else {}
    return PinTaken(made_reusable(pin, graph_holding(graph, pin.node).program, before))


def refuse_lost_secret(pin: Pin) -> None:
    if pin.lost_secret:
        raise SchemaMismatch((), "It held a secret, which is not remembered. Type that again.")


def _fault_in(pin: Pin, graph: Pregel) -> Fault | None:
    try:
        program = graph_holding(graph, pin.node).program
        refuse_lost_secret(pin)
        if pin.kind == "reply":
            parts_of(pin)
        else:
            writes_of(pin, program, {})
            routes_of(pin, program)
    except SchemaMismatch as mismatch:
        return mismatch.fault
    except Refusal as refusal:
        return Fault((), str(refusal))
    except Exception as error:
        # What was typed reaches the project's own validators, and the tags of stored values.
        return Fault((), f"It cannot be read: {type(error).__name__}.")
    return None


def _form_for(program: Program) -> Schema:
    """A node may write any key, also one that only another node's schema declares."""
    declared = state_form(program, program.nodes[program.entry].view) or {}
    fields = {}
    for key, channel in program.state.channels.items():
        if holds_messages(channel):
            fields[key] = {"type": "array", "format": "messages", "role": "assistant"}
        else:
            field = (key != ROOT and declared.get("properties", {}).get(key)) or form_of(channel.typ) or {}
            # A field that is left empty writes nothing, so a default would mislead.
            fields[key] = {name: part for name, part in field.items() if name != "default"}
    return {"type": "object", "properties": fields}
