"""Turns the selected moment into the marks that the canvas draws."""

from collections.abc import Mapping
from dataclasses import replace

from engine.constants import END, START
from engine.worker.protocol.running import Breakpoint
from engine.worker.protocol.shape import NodePath
from studio.runner.threads.trail import Trail
from studio.runner.why.reasons import awaited_in
from studio.ui.canvas import Marks, NodeMark
from studio.ui.canvas.marks import Dot, Status
from studio.ui.session import Session, Shading
from studio.ui.wording import duration


def _dots_of(breakpoints: list[Breakpoint]) -> dict[NodePath, list[Dot]]:
    dots: dict[NodePath, list[Dot]] = {}
    # Where two share a place, one that is on is drawn last.
    for each in sorted(breakpoints, key=lambda each: each.is_enabled):
        is_conditional = bool(each.condition) or each.from_hit > 1 or each.kind == "error"
        dots.setdefault(each.node, []).append(Dot(each.kind != "before", each.is_enabled, is_conditional))
    return dots


def marks_of(session: Session) -> Marks:
    breakpoints, moment = _dots_of(session.breakpoints.all), session.moment
    if moment is None:
        return Marks(breakpoints=breakpoints)
    trail = moment.trail
    nodes = {
        path: NodeMark("ran", visits, duration(trail.last_seconds[path]))
        for path, visits in trail.visits.items()
        if path[-1] not in (START, END)
    }

    def mark(path: NodePath, status: Status, note: str = "") -> None:
        nodes[path] = NodeMark(status, trail.visits.get(path, 0), note)

    for path, sources in awaited_in(moment):
        mark(path, "idle", f"awaits {', '.join(sources)}")
    for task in moment.pending:
        if task.status == "ran":
            nodes.setdefault(task.path, NodeMark("ran", 1, duration(task.seconds)))
    # Where one node has several tasks, the one that most needs attention is marked last.
    for status in ("next", "waiting", "failed"):
        for task in moment.pending:
            if task.status == status:
                mark(task.path, task.status)
    if moment.failure and moment.failure.node:
        mark(moment.failure.node, "failed", moment.failure.message.partition("\n")[0])
    if session.hit and session.hit.failure:
        mark(session.hit.failure.node, "failed", session.hit.failure.message.partition("\n")[0])
    if session.live and not moment.step.children:
        for path in session.live.running:
            mark(path, "running")
    elif session.holder and not moment.step.children:
        for task in moment.up_next:
            mark(task.path, "running")
    if session.live and session.live.held and session.live.held.first:
        mark(session.live.held.first.node, "waiting")
    if session.shading:
        _shade(nodes, trail, session.shading)
    return Marks(nodes, frozenset(trail.taken), breakpoints)


def _shade(nodes: dict[NodePath, NodeMark], trail: Trail, by: Shading) -> None:
    measures: Mapping[NodePath, float] = trail.total_seconds if by == "time" else trail.visits
    most = max((measures[path] for path in measures.keys() & nodes.keys()), default=0) or 1
    for path in measures.keys() & nodes.keys():
        mark = nodes[path]
        note = f"{duration(measures[path])} in all" if by == "time" and mark.status == "ran" else mark.note
        nodes[path] = replace(mark, note=note, heat=measures[path] / most)
