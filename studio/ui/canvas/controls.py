"""The row in the canvas's corner: three buttons, and a key to the lines that are not plain."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLayout, QPushButton, QWidget

from studio.layout.drawing import Drawing
from studio.ui.theme import text_font
from studio.ui.widgets.parts import label, row

_Action = Callable[[], None]


class Controls(QWidget):
    def __init__(self, parent: QWidget, fit: _Action, arrange: _Action, reset_zoom: _Action) -> None:
        super().__init__(parent)
        fit_button = _button("Fit", "Fit the graph in view", fit)
        self._arrange = _button("Arrange", "Arrange the graph", arrange)
        self._zoom, self._legend = _button("100%", "Zoom to 100%", reset_zoom), label(role="quiet")
        self._legend.setFont(text_font(11))
        self._legend.setContentsMargins(6, 0, 6, 0)
        self.setLayout(layout := row(fit_button, self._arrange, self._zoom, self._legend, spacing=0))
        layout.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.setProperty("role", "canvas controls")
        self.hide()

    def show_arranging(self, is_arranging: bool) -> None:
        self._arrange.setText("Arranging…" if is_arranging else "Arrange")
        self.show()

    def show_zoom(self, zoom: float) -> None:
        self._zoom.setText(f"{zoom:.0%}" if zoom >= 0.01 else "<1%")

    def explain_lines(self, drawing: Drawing) -> None:
        has_inferred = any(route.link.style == "dotted" for route in drawing.routes.values())
        entries = ["┈┈ inferred"] * has_inferred + ["?  unknown targets"] * bool(drawing.stubs)
        self._legend.setText("     ".join(entries))
        self._legend.setVisible(bool(entries))
        self.adjustSize()


def _button(text: str, name: str, action: _Action) -> QPushButton:
    button = QPushButton(text)
    button.setFont(text_font(12))
    button.setProperty("role", "flat")
    button.setAccessibleName(name)
    button.setToolTip(name)
    button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    button.clicked.connect(action)
    return button
