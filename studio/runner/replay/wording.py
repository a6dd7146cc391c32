"""Words a verdict the same way in every front."""

from engine.worker.protocol.replay import Difference
from engine.worker.protocol.shape import NodePath, title_of
from studio.project.project import Project
from studio.runner.failures import place_text, report_of
from studio.runner.replay.replayer import Verdict
from studio.wording import counted, path_text


def node_text(node: NodePath) -> str:
    return path_text(map(title_of, node))


def headline(difference: Difference) -> str:
    return f"Step {difference.number}: {node_text(difference.node) or 'the graph'} {difference.title}"


def extent(verdict: Verdict) -> str:
    counts = {"step": verdict.steps, "recorded call": verdict.calls, "live call": verdict.live_calls}
    return ", ".join(counted(count, noun) for noun, count in counts.items() if count or noun == "step")


def report(verdict: Verdict, project: Project) -> str:
    if verdict.failure:
        return report_of(verdict.failure, project, with_traceback=False)
    if (difference := verdict.difference) is None:
        return extent(verdict)
    lines = [f"{headline(difference)}."]
    for place, was, now in difference.changes:
        lines += [f"  {place}", *(f"    {sign} {text}" for sign, text in (("-", was), ("+", now)) if text)]
    return "\n".join([*lines, *([f"  at {place_text(difference.place, project)}"] if difference.place else [])])
