"""Lays out the figures as a Markdown table."""

from collections.abc import Mapping

from .records import OURS, TUNED, Figures, Line

HEADING = "| Work | LangGraph | Stepgraph | Ratio | Target | |\n|---|--:|--:|--:|--:|---|"
_UNITS = {"µs": 1e-6, "ms": 1e-3, "s": 1, "B": 1, "MB": 1e6}
_UNITS |= dict.fromkeys(["×", "threads", "processes", "descriptors", "QObjects"], 1)


def table_line(line: Line, by_side: Mapping[str, Figures], *, judged: bool) -> str:
    """Targets are set for the usual sizes, so only a run at those is `judged`."""
    ours = by_side[OURS][line.figure]
    peers = {side: by_side[side][line.figure] for side in line.peers if side in by_side}
    theirs = ratio = target = verdict = ""
    if peers:
        best = min(peers, key=peers.__getitem__)
        theirs = f"{_amount(peers[best], line.unit)}{' (tuned)' if best == TUNED else ''}"
        ratio = f"{peers[best] / ours:,.1f}×" if ours else ""
    if line.ceiling:
        target = f"under {line.ceiling:g} {line.unit}"
        verdict = "met" if ours < line.ceiling * _UNITS[line.unit] else "missed"
    elif line.ratio and peers:
        target = f"{line.ratio:g}×"
        verdict = "met" if peers[best] / ours >= line.ratio else "missed"
    return f"| {line.title} | {theirs} | {_amount(ours, line.unit)} | {ratio} | {target} | {verdict * judged} |"


def _amount(figure: float, unit: str) -> str:
    amount = figure / _UNITS[unit]
    return f"{amount:,.0f} {unit}" if amount >= 100 else f"{amount:.3g} {unit}"
