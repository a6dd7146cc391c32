"""The parts that show a verdict, on a card or in the Tests tab."""

from studio.project.project import Project
from studio.runner.failures import report_of
from studio.runner.replay.replayer import Verdict
from studio.runner.replay.wording import headline
from studio.ui.calls.card import change_lines
from studio.ui.panels.cards import ShowPlace, cut, place_link
from studio.ui.widgets.parts import STRETCH, Part, paragraph, row

_MOST_CHANGES = 3


def verdict_parts(verdict: Verdict, project: Project, show_place: ShowPlace) -> list[Part]:
    if verdict.failure:
        return [paragraph(cut(report_of(verdict.failure, project, with_traceback=False)))]
    if (found := verdict.difference) is None:
        return []
    parts: list[Part] = [paragraph(f"{cut(headline(found))}.")]
    parts += [change_lines(place, cut(was), cut(now)) for place, was, now in found.changes[:_MOST_CHANGES]]
    return [*parts, *([row(place_link(found.place, project, show_place), STRETCH)] if found.place else [])]
