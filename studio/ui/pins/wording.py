"""Pins, in the words that the window uses for them."""

from engine.worker.protocol.faults import Fault
from engine.worker.protocol.pins import GOTO, Pin
from engine.worker.protocol.shape import NodePath
from studio.ui.canvas.marks import Tag
from studio.ui.pins.pin_set import PinSet
from studio.values.preview import preview


def gist_of(pin: Pin) -> str:
    if pin.kind == "reply" and isinstance(pin.value, dict):
        calls = ", ".join(str(call.get("name")) for call in pin.value.get("tool_calls", ()))
        return f"calls {calls}" if calls else preview(pin.value.get("text", ""))
    return preview(pin.value) if pin.value else "writes nothing"


def fault_text(fault: Fault) -> str:
    return fault.message if fault.path[:1] == (GOTO,) else str(fault)


def tags_of(pins: PinSet) -> dict[NodePath, Tag]:
    around = (pin.node[:depth] for pin in pins.all if pin.is_enabled for depth in range(1, len(pin.node)))
    tags = dict.fromkeys(around, Tag("pin inside", "violet", is_of_inner_node=True))
    # Where a node has several, the one that most affects a run is shown.
    for pin in sorted(pins.all, key=lambda pin: (pin.is_enabled, pin.kind == "output")):
        if not pin.is_enabled:
            tags.setdefault(pin.node, Tag("pin off", "quiet"))
        elif pins.fault_in(pin):
            tags[pin.node] = Tag("pin unfit", "red")
        else:
            tags[pin.node] = Tag("pinned" if pin.kind == "output" else "pinned reply", "violet")
    return tags
