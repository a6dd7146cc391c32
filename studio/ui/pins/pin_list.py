"""The sidebar's pins. It takes room only while there are some."""

from dataclasses import replace

from PySide6.QtCore import QSize, Signal

from engine.worker.protocol.pins import Pin
from studio.ui.pins.pin_set import PinSet
from studio.ui.pins.wording import fault_text, gist_of
from studio.ui.widgets.dot_list import DotRow
from studio.ui.widgets.notices import as_tooltip
from studio.ui.widgets.switch_list import SwitchList
from studio.ui.wording import node_title


class PinList(SwitchList):
    filled = Signal(bool)

    def __init__(self, pins: PinSet) -> None:
        super().__init__("Pins", 44)
        self._pins = pins
        self.switch_requested.connect(lambda pin: pins.put(replace(pin, is_enabled=not pin.is_enabled)))
        self.removal_requested.connect(pins.remove)
        pins.changed.connect(self._redraw)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, self.row_height)

    def _redraw(self) -> None:
        has_grown = len(self._pins.all) == len(self.rows) + 1
        self.show_in_place([self._row_of(pin) for pin in self._pins.all])
        if has_grown:
            self.scrollToBottom()
        for index, row in enumerate(self.rows):
            hint = "Double-click to edit it. Click its dot to turn it off or on."
            self.item(index).setToolTip(as_tooltip(f"{row.title}\n{row.details}\n{hint}"))
        self.filled.emit(bool(self.rows))

    def _row_of(self, pin: Pin) -> DotRow:
        title, fault = f"{node_title(pin.node)}: {pin.label}", self._pins.fault_in(pin)
        gist = f"once · {gist_of(pin)}" if pin.once else gist_of(pin)
        details = fault_text(fault) if fault else gist
        if not pin.is_enabled:
            return DotRow(pin, "quiet", f"off: {title}", details)
        return DotRow(pin, "red", f"unfit: {title}", details) if fault else DotRow(pin, "violet", title, details)
