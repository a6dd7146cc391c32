"""The one table of colours, for the window and for exported pictures."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Palette:
    """Green ran, blue selected or changed, amber waiting, red failed or breakpoint, violet fork or subgraph."""

    canvas: str
    panel: str
    card: str
    border: str
    text: str
    quiet: str
    faint: str
    on_accent: str
    green: str
    blue: str
    amber: str
    red: str
    violet: str
    green_wash: str
    blue_wash: str
    amber_wash: str
    red_wash: str
    violet_wash: str


DARK = Palette(
    canvas="#14161b",
    panel="#1b1e25",
    card="#262a34",
    border="#353b48",
    text="#e8ebf1",
    quiet="#939bad",
    faint="#5c6475",
    on_accent="#10131a",
    green="#56d397",
    blue="#6ea8fe",
    amber="#f4b848",
    red="#f87272",
    violet="#b794f6",
    green_wash="#1b2f27",
    blue_wash="#1c2a42",
    amber_wash="#2c2514",
    red_wash="#331d20",
    violet_wash="#1d1b29",
)
LIGHT = Palette(
    canvas="#f7f8fa",
    panel="#eef0f4",
    card="#ffffff",
    border="#ccd2dc",
    text="#1b2030",
    quiet="#5d6678",
    faint="#a0a6b2",
    on_accent="#ffffff",
    green="#127a48",
    blue="#1f62d6",
    amber="#9a6100",
    red="#c62f2f",
    violet="#7444cf",
    green_wash="#dcf2e6",
    blue_wash="#dde9fd",
    amber_wash="#fdf1d6",
    red_wash="#fde4e4",
    violet_wash="#f2edfc",
)
