"""Says where the worker is listening for a debugpy client, and how to attach one."""

import json

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QWidget

from engine.worker.protocol.inquiries import Listening
from studio.ui.panels.cards import text_block
from studio.ui.widgets.parts import STRETCH, button, column, paragraph, row


class AttachWindow(QDialog):
    def __init__(self, parent: QWidget, listening: Listening) -> None:
        super().__init__(parent)
        address = {"host": listening.host, "port": listening.port}
        settings = {"name": "Stepgraph", "type": "debugpy", "request": "attach", "connect": address}
        self.heading = paragraph(f"debugpy is listening on {listening.host}:{listening.port}", "title")
        self.setLayout(
            column(
                self.heading,
                paragraph("Attach your editor, set its breakpoints, then run the graph here. In launch.json:"),
                text_block(json.dumps(settings, indent=2), "Attach configuration"),
                paragraph("Any program on this computer can attach. The port closes when the graph reloads.", "quiet"),
                row(STRETCH, button("Close", self.close)),
                spacing=10,
                margins=(16, 14, 16, 14),
            )
        )
        self.setWindowTitle("Attach a debugger")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(520)
        self.show()
