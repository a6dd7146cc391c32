"""Times and states, in the words that the window uses for them."""

import time

from engine.worker.protocol.running import Breakpoint, Hit
from engine.worker.protocol.shape import NodePath, title_of
from studio.printable import one_line
from studio.runner.threads.moment import Moment
from studio.runner.threads.tasks import names_of
from studio.ui.session import Session
from studio.wording import path_text


def node_title(path: NodePath) -> str:
    return one_line(path_text(map(title_of, path)))


def duration(seconds: float) -> str:
    if seconds < 0.001:
        return "<1 ms"
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms"
    return f"{seconds:.1f} s" if seconds < 120 else f"{seconds / 60:.0f} min"


def age(then: float) -> str:
    seconds = time.time() - then
    units = ((86_400, "d"), (3_600, "h"), (60, "min"))
    return next((f"{seconds // size:.0f} {unit}" for size, unit in units if seconds >= size), "now")


def status_of(session: Session) -> tuple[str, str]:
    """What is going on, and the tone to say it in."""
    runner, moment = session.runner, session.moment
    if session.opening:
        return "Opening the thread…", "quiet"
    if runner.live and runner.live.deadline:
        return "Stopping…", "quiet"
    if runner.live and runner.live.held and (call := runner.live.held.first):
        return f"Waiting before an unrecorded call in {names_of([call.node])}", "amber"
    if runner.live and not runner.live.paused:
        where = "" if session.live else " in another thread"
        wish = ", then pausing" if runner.live.is_pausing else ""
        return f"Running {names_of(runner.live.running)}".strip() + where + wish, "blue"
    if runner.is_loading and not runner.is_recovering:
        return "Loading the graph…", "quiet"
    if runner.load_failed:
        return ("The graph did not load", "red") if session.project.may_run else ("Not trusted yet", "amber")
    if moment is None:
        return "Ready", "quiet"
    if session.hit:
        return _at_hit(session.hit, "Paused" if session.is_paused_here else "Back")
    if moment.step.children:
        return f"Looking back at step {moment.step.number}", "violet"
    if session.holder:
        return f"Running {names_of([task.path for task in moment.up_next])}".strip() + " in another process", "blue"
    return _standing(session, moment)


def breakpoint_title(breakpoint: Breakpoint) -> str:
    node, condition = node_title(breakpoint.node), breakpoint.condition
    occasions = {
        "when": "",
        "change": f"when {breakpoint.key} changes",
        "error": f"on error in {node}" if node else "on error",
    }
    occasion = occasions.get(breakpoint.kind, f"{breakpoint.kind} {node}")
    title = f"{occasion} if {condition}" if occasion and condition else occasion or f"when {condition}"
    return f"{title}, from hit {breakpoint.from_hit}" if breakpoint.from_hit > 1 else title


def _at_hit(hit: Hit, verb: str) -> tuple[str, str]:
    if hit.fault:
        return f"{verb} at a faulty condition", "red"
    if hit.failure:
        return f"{verb} at an error in {names_of([hit.failure.node])}", "red"
    return f"{verb} at the breakpoint {breakpoint_title(hit.breakpoint)}", "amber" if verb == "Paused" else "violet"


def _standing(session: Session, moment: Moment) -> tuple[str, str]:
    if moment.failure:
        return f"Failed in {names_of([moment.failure.node])}".removesuffix(" in "), "red"
    if moment.questions:
        answerable = any(task.takes_answer for task, _ in moment.questions)
        names = names_of([task.path for task, _ in moment.questions])
        answerable = answerable and session.project.has_code
        return f"Waiting for your answer in {names}" if answerable else f"Interrupted in {names}", "amber"
    if not moment.pending:
        return f"End of {moment.step.path[-1]}" if moment.step.path else "Done", "green"
    names, live = names_of([task.path for task in moment.up_next]), session.live
    was_stopped = not live and session.runs and session.runs[-1].status in ("stopped", "running")
    return f"{'Stopped' if was_stopped else 'Paused'} before {names}", "amber"
