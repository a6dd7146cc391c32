"""Turns the selected moment into the marks that the canvas draws."""

from engine.worker.shape import END, START, NodePath
from studio.ui.canvas import Marks, NodeMark
from studio.ui.canvas.marks import Status
from studio.ui.session import Session
from studio.ui.wording import duration


def marks_of(session: Session) -> Marks:
    breakpoints, moment = frozenset(session.settings.breakpoints), session.moment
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
    if session.live and not moment.step.children:
        for path in session.live.running:
            mark(path, "running")
    return Marks(nodes, frozenset(trail.taken), breakpoints)
