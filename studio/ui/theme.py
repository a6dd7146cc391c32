"""Applies the palette and the fonts, following the system's light or dark setting."""

from dataclasses import asdict
from functools import cache
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication

from studio.bundled import RESOURCES
from studio.palette import DARK, LIGHT, Palette

_MONOSPACE = ["JetBrains Mono", "SF Mono", "Menlo", "Cascadia Mono", "Consolas", "DejaVu Sans Mono"]


def colours() -> Palette:
    """The palette in force. Ask when painting: a change reaches every widget as a `PaletteChange` event."""
    return LIGHT if QGuiApplication.palette().window().color().name() == LIGHT.panel else DARK


@cache
def text_font(pixels: int = 13, *, bold: bool = False) -> QFont:
    """Shared, as `code_font` is, because rows ask for it as they paint. Copy it to change it."""
    font = QFont(["Inter", QFontDatabase.systemFont(QFontDatabase.SystemFont.GeneralFont).family()])
    font.setPixelSize(pixels)
    font.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    return font


@cache
def code_font(pixels: int = 12) -> QFont:
    font = QFont(_MONOSPACE)
    # Ligatures would draw `->` as an arrow, which is not what the file says.
    font.setFeature(QFont.Tag("calt"), 0)
    font.setStyleHint(QFont.StyleHint.Monospace)
    font.setPixelSize(pixels)
    return font


def apply_theme(name: str) -> None:
    """`name` is "light", "dark" or "system". A system that does not say gets the dark theme."""
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    system_is_light = app.styleHints().colorScheme() == Qt.ColorScheme.Light
    palette = LIGHT if name == "light" or (name == "system" and system_is_light) else DARK
    role = QPalette.ColorRole
    roles = {
        palette.panel: (role.Window,),
        palette.canvas: (role.Base, role.AlternateBase),
        palette.card: (role.Button, role.ToolTipBase),
        palette.text: (role.WindowText, role.Text, role.ButtonText, role.ToolTipText),
        palette.quiet: (role.PlaceholderText,),
        palette.blue: (role.Highlight, role.Link, role.Accent),
    }
    qt_palette = QPalette(QColor(palette.card), QColor(palette.panel))
    for colour, members in roles.items():
        for member in members:
            qt_palette.setColor(member, QColor(colour))
    qt_palette.setColor(role.HighlightedText, QColor(palette.on_accent))
    if app.font() != text_font():
        app.setStyle("Fusion")
        app.setFont(text_font())
    app.setPalette(qt_palette)


def style_sheet() -> str:
    """For the palette in force. It goes on the window, not on the application.

    Qt styles a widget afresh each time anything around it gets a new parent. So a panel is put together outside the
    window, where there is nothing to style it with, and is styled once, as it joins.
    """
    sheet = Template((RESOURCES / "themes" / "window.qss").read_text(encoding="utf-8"))
    return sheet.substitute(asdict(colours()))
