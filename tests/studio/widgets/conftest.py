import pytest

from studio.ui.theme import apply_theme, style_sheet


@pytest.fixture
def show(qtbot, qapp):
    """Puts a widget on the screen in the dark theme, with the keyboard focus."""
    apply_theme("dark")

    def show(widget, width=400, height=500):
        qtbot.addWidget(widget)
        widget.setStyleSheet(style_sheet())
        widget.resize(width, height)
        with qtbot.waitActive(widget):
            widget.show()
            widget.activateWindow()
        return widget

    return show
