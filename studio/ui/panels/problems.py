"""The Problems tab: the mistakes that a run made, and what the checks found, each with its node and its line."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSizePolicy, QWidget

from engine.worker.protocol.shape import Gap, NodePath, Place
from studio.runner.why.mistakes import Sighting
from studio.ui.drafting.editing import Editing
from studio.ui.drafting.problems import Problems
from studio.ui.panels.cards import place_link
from studio.ui.session import Session
from studio.ui.stage import Stage
from studio.ui.why.mistakes import Mistakes
from studio.ui.widgets.parts import (
    STRETCH,
    button,
    column,
    empty_hint,
    holder,
    label,
    paragraph,
    replace_contents,
    row,
    scrolled,
)
from studio.ui.wording import node_title
from studio.wording import counted, shortened

if TYPE_CHECKING:
    from studio.analysis import Finding

_MOST_ROWS = 100
_LONGEST_BUTTON = 48
_LONGEST_PATH = 30


class ProblemsPanel(QWidget):
    def __init__(
        self, session: Session, problems: Problems, mistakes: Mistakes, editing: Editing, stage: Stage
    ) -> None:
        super().__init__()
        self._project, self._problems, self._editing, self._stage = session.project, problems, editing, stage
        self._session, self._mistakes = session, mistakes
        self._rows = column(spacing=12, margins=(16, 12, 16, 12))
        self.setAccessibleName("Problems")
        self.setLayout(column(scrolled(holder(self._rows))))
        for signal in (problems.changed, mistakes.changed):
            signal.connect(self._redraw)
            signal.connect(self._mark_nodes)
        self._redraw()

    @property
    def title(self) -> str:
        return f"Problems {len(self.nodes) or ''}".strip()

    @property
    def nodes(self) -> list[NodePath]:
        """The node of each problem."""
        return [seen.mistake.node for seen in self._mistakes.sightings] + [each.node for each in self._only_foreseen]

    @property
    def _only_foreseen(self) -> "list[Finding]":
        """A finding that a run has borne out shares the row of that mistake."""
        borne_out = [self._foreseen(seen) for seen in self._mistakes.sightings]
        return [each for each in self._problems.findings if each not in borne_out]

    def _foreseen(self, seen: Sighting) -> "Finding | None":
        findings = self._problems.findings if seen.mistake.kind == "triggered twice" else ()
        return next((each for each in findings if (each.kind, each.node) == ("runs twice", seen.mistake.node)), None)

    def go_to_next(self) -> None:
        """Selects the node of the finding after that of the selected node, and starts again at the end."""
        nodes = list(dict.fromkeys(self.nodes))
        selected = self._stage.canvas.selected_nodes()
        at = next((index for index, node in enumerate(nodes) if node in selected), -1)
        self._stage.canvas.select_node(nodes[(at + 1) % len(nodes)])

    def fixable(self) -> "Finding | None":
        """The selected node's first finding that has a fix."""
        selected = self._stage.canvas.selected_nodes() if self._stage.is_editable else []
        return next((each for each in self._problems.findings if each.fix and each.node in selected), None)

    def fix(self, finding: "Finding | None") -> None:
        # A second click, before the graph is checked again, would make the same edit twice.
        if finding and finding.fix and self._stage.is_editable and self._problems.is_current:
            self._editing.request(finding.node[:-1], finding.fix.edits)

    def _redraw(self) -> None:
        shape, findings = self._problems.shape, self._only_foreseen
        rows = [self._mistake_row(seen) for seen in self._mistakes.sightings[:_MOST_ROWS]]
        rows += map(self._finding_row, findings[:_MOST_ROWS])
        if len(findings) > _MOST_ROWS:
            rows.append(paragraph(f"and {counted(len(findings) - _MOST_ROWS, 'more problem')}", "quiet"))
        rows += map(self._gap_row, shape.gaps)
        verdict = "The graph is sound: the checks found nothing." if shape.nodes else "There is no graph to check yet."
        verdict = verdict if self._project.has_code else "No silent mistake was noted on this branch."
        replace_contents(self._rows, *rows or [empty_hint(verdict)])
        if rows:
            self._rows.addStretch(1)

    def _mark_nodes(self) -> None:
        messages: dict[NodePath, list[str]] = {}
        for finding in self._problems.findings:
            messages.setdefault(finding.node, []).append(finding.message)
        for seen in self._mistakes.sightings:
            messages.setdefault(seen.mistake.node, []).append(f"{seen.mistake.title}. {seen.mistake.detail}")
        self._stage.show_findings({node: "\n".join(lines) for node, lines in messages.items()})

    def _mistake_row(self, seen: Sighting) -> QWidget:
        mistake, step = seen.mistake, seen.step
        number = step.outermost.number + bool(step.outer)
        visit = button(f"step {number}", partial(self._session.select, step), "link")
        links = *self._links(mistake.node, mistake.place), visit, *self._fix_button(self._foreseen(seen))
        return _row("amber", f"{mistake.title}. {mistake.detail}", *links)

    def _finding_row(self, finding: "Finding") -> QWidget:
        return _row("amber", finding.message, *self._links(finding.node, finding.place), *self._fix_button(finding))

    def _fix_button(self, finding: "Finding | None") -> list[QWidget]:
        if not (finding and finding.fix):
            return []
        fix = button(shortened(finding.fix.title, _LONGEST_BUTTON), partial(self.fix, finding), "small")
        fix.setAccessibleName(finding.fix.title)
        return [fix]

    def _links(self, node: NodePath, place: Place | None) -> list[QWidget]:
        select = partial(self._stage.canvas.select_node, node)

        def show(place: Place) -> None:
            select()
            self._stage.show_place(place)

        name = node_title(node)
        text = name if len(name) <= _LONGEST_PATH else node_title(node[-1:])
        links: list[QWidget] = [button(shortened(text, _LONGEST_BUTTON), select, "link")]
        links[0].setAccessibleName(f"Select {name}")
        if place:
            links.append(place_link(place, self._project, show))
        return links

    def _gap_row(self, gap: Gap) -> QWidget:
        return _row("", f"Not checked: {gap.reason}", place_link(gap.place, self._project, self._stage.show_place))


def _row(tone: str, text: str, *links: QWidget) -> QWidget:
    dot = label("●", "quiet", tone=tone)
    dot.setAlignment(Qt.AlignmentFlag.AlignTop)
    beneath = holder(row(*links, STRETCH, spacing=14))
    # Long links would otherwise widen every row past the panel's edge.
    beneath.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    layout = row(dot, column(paragraph(text), beneath, spacing=4), spacing=10)
    layout.setStretch(1, 1)
    return holder(layout)
