"""The actions on pins."""

from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from typing import TYPE_CHECKING

from engine.checkpoint.call_records import Call
from engine.worker.protocol.inquiries import Unanswered
from engine.worker.protocol.pins import DescribeOutput, OutputDescribed, Pin, PinTaken, TakePin
from engine.worker.protocol.shape import NodePath
from studio.runner.overrides.pins import is_pinnable, last_visit, model_calls_of, output_of, reply_of
from studio.runner.threads.tasks import TaskRecord, input_of
from studio.runner.threads.thread import Step
from studio.ui.actions import Command
from studio.ui.pins.pin_window import PinWindow, reply_form
from studio.ui.widgets.picker import Choice, Picker
from studio.ui.wording import node_title
from studio.values.preview import preview

if TYPE_CHECKING:
    from studio.ui.workspace import Workspace

_Work = Command["Workspace"]


def edit_pin(w: "Workspace", pin: Pin) -> None:
    def open_form(answer: OutputDescribed | Unanswered) -> None:
        # A pin whose node is gone can still be read, and copied to another.
        PinWindow(w, w.session.pins, pin, answer.schema if isinstance(answer, OutputDescribed) else {})

    if pin.kind == "reply":
        _edit_reply(w, pin)
    else:
        w.session.runner.ask(DescribeOutput(list(pin.node)), open_form)


def _node(w: "Workspace") -> NodePath:
    selected = w.stage.selected_nodes()
    return selected[0] if len(selected) == 1 and w.session.runner.loaded else ()


def _has_run(w: "Workspace") -> bool:
    return bool(w.session.moment and _node(w) in w.session.moment.trail.visits)


def _pin_output(w: "Workspace") -> None:
    thread = w.session.thread_on_show
    assert thread
    with w.session.reporting():
        made, tasks = last_visit(thread, w.session.step, _node(w)) or (None, [])
        if made is None:
            w.session.refused.emit(f"{node_title(_node(w))} gave no output that this step can show. Type one instead.")
        elif len(tasks) == 1:
            _take(w, made, tasks[0])
        else:
            choices = [Choice(preview(input_of(thread, each)), "Send", partial(_take, w, made, each)) for each in tasks]
            Picker(w, "Pin the output of which task? It then stands for all of them.", choices)


def _take(w: "Workspace", made: Step, task: TaskRecord) -> None:
    def put(answer: PinTaken | Unanswered) -> None:
        if isinstance(answer, Unanswered):
            w.session.refused.emit(answer.reason)
        else:
            w.session.pins.put(answer.pin)
            w.said.emit(f"Pinned what {node_title(task.path)} gave at step {made.number}")

    thread = w.session.thread_on_show
    assert thread
    w.session.runner.ask(TakePin(asdict(output_of(thread, made, task)), thread.id, made.ns, task.before.id), put)


def _type_output(w: "Workspace") -> None:
    draft = Pin(_node(w), "output", {})
    edit_pin(w, w.session.pins.at(draft.place) or draft)


def _calls_of(w: "Workspace", node: NodePath) -> list[Call]:
    thread, moment = w.session.thread_on_show, w.session.moment
    return model_calls_of(thread, moment, node) if thread and moment else []


def _edit_reply(w: "Workspace", pin: Pin) -> None:
    """The form offers the tools that the node's model was last given."""
    thread, calls = w.session.thread_on_show, _calls_of(w, pin.node)

    def read_tools() -> list[str]:
        tools = thread.calls.log.request(calls[-1]).tools if thread and calls else ()
        return [str(tool.get("function", tool).get("name")) for tool in tools if isinstance(tool, dict)]

    w.session.in_history(read_tools, lambda tools: PinWindow(w, w.session.pins, pin, reply_form(tools)))


def _shown_call(w: "Workspace") -> Call | None:
    call = w.calls.chosen_call() if w.calls.view.isVisible() else None
    return call if call and is_pinnable(call) else None


def _read_reply(w: "Workspace", call: Call | None, then: Callable[[Pin], None]) -> None:
    thread = w.session.thread_on_show
    assert thread and call
    w.session.in_history(partial(thread.calls.log.response, call), lambda read: then(reply_of(thread, call, read)))


def _pin_call(w: "Workspace") -> None:
    def put(pin: Pin) -> None:
        if pin.value:
            w.session.pins.put(pin)
            w.said.emit(f"Pinned the reply in {node_title(pin.node)}")
        else:
            _edit_reply(w, pin)

    _read_reply(w, _shown_call(w), put)


def _type_reply(w: "Workspace") -> None:
    """The form starts with the node's pin, or else with what its model last said."""
    node = _node(w)
    if pins := [pin for pin in w.session.pins.on(node) if pin.kind == "reply"]:
        _edit_reply(w, pins[0])
    elif calls := [call for call in _calls_of(w, node) if tuple(call.node) == node]:
        _read_reply(w, calls[-1], partial(_edit_reply, w))
    else:
        _edit_reply(w, Pin(node, "reply", {}))


def _switch_all(w: "Workspace") -> None:
    pins, is_on = w.session.pins, _are_on(w)
    pins.set(replace(pin, is_enabled=not is_on) for pin in pins.all)


def _are_on(w: "Workspace") -> bool:
    return any(pin.is_enabled for pin in w.session.pins.all)


# fmt: off
PIN_COMMANDS = (
    _Work("pin_output", "Run/Pins", "Pin the node's output", _pin_output, "F7", _has_run),
    _Work("type_output", "Run/Pins", "Type an output to pin…", _type_output, "Shift+F7", _node),
    _Work("type_reply", "Run/Pins", "Pin a model's reply…", _type_reply, "Ctrl+F7", _node),
    _Work("pin_call", "Run/Pins", "Pin the reply of the call", _pin_call, "", _shown_call, "Pin reply"),
    _Work("unpin", "Run/Pins", "Unpin the node", lambda w: w.session.pins.remove(*w.session.pins.on(_node(w))), "",
          lambda w: w.session.pins.on(_node(w))),
    _Work("use_pins", "Run/Pins", "Use pins", _switch_all, "", lambda w: w.session.pins.all, is_checked=_are_on),
    _Work("clear_pins", "Run/Pins", "Remove all pins", lambda w: w.session.pins.set([]), "",
          lambda w: w.session.pins.all),
)
# fmt: on
