"""The cards on which a person answers: a question with its form, and tool calls to approve, edit or reject."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLabel, QPushButton, QWidget

from engine.checkpoint.records import Question
from engine.worker.protocol.faults import Fault
from studio.ui.panels.cards import Card, cut, json_toggle, text_block
from studio.ui.widgets.form import InvalidForm, ValueForm
from studio.ui.widgets.line_field import LineField
from studio.ui.widgets.notices import as_tooltip
from studio.ui.widgets.parts import STRETCH, Part, button, column, paragraph, row, rule
from studio.values.changes import same
from studio.values.checking import first_fault
from studio.values.plain import plain
from studio.values.questions import has_question_mark, read_question
from studio.values.reviews import Decision, Proposal, Verdict
from studio.values.tags import MISSING, Tree

_NO_ANSWER = "It takes no answer. Edit the state, then continue."
_WIDEST_ROW_OF_LABELS = 24


class AnswerCard(Card):
    def __init__(self, *parts: Part) -> None:
        self._heading = paragraph(tone="amber")
        super().__init__("amber", self._heading, *parts)
        self.is_touched = False
        """Something has been typed or chosen on it, which must not be lost."""
        for form in self.findChildren(ValueForm):
            form.edited.connect(self._touch)

    def show_standing(self, heading: str, *, can_answer: bool) -> None:
        """While a run is busy the person may go on typing."""
        self._heading.setText(heading)
        self.setAccessibleName(heading)
        for each in self.findChildren(QPushButton):
            each.setEnabled(can_answer)

    def mark(self, fault: Fault) -> None:
        """Shows why the answer was not taken."""
        raise NotImplementedError

    def _touch(self) -> None:
        self.is_touched = True


class QuestionCard(AnswerCard):
    def __init__(self, question: Question, send: Callable[[Tree], None] | None, why_not: str = _NO_ANSWER) -> None:
        """With nothing to send to, the question takes no answer."""
        asked = read_question(question)
        self._schema = question.schema
        self._send = send
        self.form, self._complaint = ValueForm(), paragraph(role="error")
        is_guess = asked.draft is not MISSING
        is_aside = bool(asked.buttons) and not is_guess
        if is_guess:
            text = "Yes, with these" if has_question_mark(asked.title) else "Send these"
        else:
            text = "Send" if is_aside else "Send answer"
        self.send_button = button(text, self._submit, "" if is_aside else "answer")
        self.buttons = {label: self._button(label, answer) for label, answer in asked.buttons}
        parts: list[Part] = [paragraph(cut(asked.title), "title")]
        if asked.details is not None:
            parts.append(text_block(json.dumps(asked.details, indent=2, ensure_ascii=False), "Details"))
        if send is None:
            parts.append(paragraph(why_not, "quiet"))
        elif is_aside:
            fits = sum(len(label) + 3 for label in self.buttons) <= _WIDEST_ROW_OF_LABELS
            parts.append(row(*self.buttons.values(), STRETCH) if fits else column(*self.buttons.values()))
            parts += [row(self.form, self.send_button)] if asked.takes_typing else []
        else:
            self.form.set_schema(question.schema, asked.draft)
            parts += [self.form, 4, row(self.send_button, *self.buttons.values(), json_toggle(self.form), STRETCH)]
        super().__init__(*parts, self._complaint)
        self._complaint.hide()
        if send and asked.takes_typing:
            self.setFocusProxy(self.form)
        self.form.submitted.connect(self.send_button.click)
        self.form.edited.connect(self._complaint.hide)

    def mark(self, fault: Fault) -> None:
        _mark(self.form if self.isAncestorOf(self.form) else None, self._complaint, fault)

    def _button(self, label: str, answer: Tree) -> QPushButton:
        made = button(label[:60], partial(self._offer, answer), "answer" if label == "Yes" else "")
        made.setToolTip(as_tooltip(f"Sends {json.dumps(answer, ensure_ascii=False)}"))
        return made

    def _submit(self) -> None:
        with suppress(InvalidForm):
            answer = plain(self.form.value())
            if answer is None and not self._schema and not self.form.json_mode():
                self.mark(Fault((), "Type an answer."))
            else:
                self._offer(answer)

    def _offer(self, answer: Tree) -> None:
        self.form.clear_marks()
        if fault := first_fault(answer, self._schema):
            self.mark(fault)
        elif self._send:
            self._send(answer)


class ReviewCard(AnswerCard):
    """Sends once each of its calls has a verdict."""

    def __init__(self, proposals: Sequence[Proposal], send: Callable[[Sequence[Decision]], None]) -> None:
        self.calls, self._send = [CallReview(proposal) for proposal in proposals], send
        self._complaint = paragraph(role="error")
        parts = [part for call in self.calls for part in (rule(), call)][1:]
        super().__init__(*parts, self._complaint)
        self._complaint.hide()
        for call in self.calls:
            call.decided.connect(self._send_if_complete)
            call.reason.textEdited.connect(self._touch)
        # Enter in a field decides nothing, so one that was meant for the chat cannot approve a call.
        first = self.calls[0]
        if field := next((each for each in (first.form, first.reason) if first.isAncestorOf(each)), None):
            self.setFocusProxy(field)

    def mark(self, fault: Fault) -> None:
        for call in self.calls:
            call.withdraw()
        in_arguments = len(self.calls) == 1 and "args" in fault.path
        inner = Fault(fault.path[fault.path.index("args") + 1 :], fault.message) if in_arguments else fault
        _mark(self.calls[0].form if in_arguments else None, self._complaint, inner)

    def _send_if_complete(self) -> None:
        self._touch()
        self._complaint.hide()
        decisions = [call.decision for call in self.calls if call.decision]
        if len(decisions) == len(self.calls):
            self._send(decisions)
            for call in self.calls:
                call.withdraw()


class CallReview(QWidget):
    decided = Signal()

    def __init__(self, proposal: Proposal) -> None:
        super().__init__()
        self.proposal = proposal
        allowed = proposal.verdicts
        self.decision: Decision | None = None
        self.form = ValueForm()
        self._complaint = paragraph(role="error")
        self._verdict = paragraph(tone="amber")
        self.form.set_schema(proposal.schema, proposal.arguments)
        uses = ["Why you reject it"] if "reject" in allowed and proposal.takes_reason else []
        uses += ["the tool's reply"] if "respond" in allowed else []
        self.reason = LineField("Reason or reply", ", or ".join(uses).capitalize())
        labels: dict[Verdict, str] = {"approve": "Approve", "reject": "Reject", "respond": "Reply"}
        self.buttons = {
            verdict: button(label, partial(self._decide, verdict), "answer" if verdict == "approve" else "")
            for verdict, label in labels.items()
            if verdict in allowed or (verdict == "approve" and "edit" in allowed)
        }
        parts: list[Part] = [paragraph(f"Call {cut(proposal.name)}?", "title")]
        if proposal.description:
            parts.append(paragraph(cut(proposal.description), "quiet"))
        shown = json.dumps(plain(proposal.arguments), indent=2, ensure_ascii=False)
        parts.append(self.form if "edit" in allowed else text_block(shown, "Arguments"))
        parts += [self.reason, self.reason.complaint] if uses else []
        self.setLayout(column(*parts, row(*self.buttons.values(), STRETCH), self._verdict, self._complaint))
        self.withdraw()
        self.form.edited.connect(self.withdraw)
        self.reason.textEdited.connect(self.withdraw)

    def withdraw(self) -> None:
        """A verdict is on the arguments as they stood."""
        self.decision = None
        self._verdict.hide()
        self._complaint.hide()
        if approve := self.buttons.get("approve"):
            approve.setText(
                "Approve" if same(self.form.value_so_far(), self.proposal.arguments) else "Approve as edited"
            )

    def _decide(self, verdict: Verdict) -> None:
        proposal, arguments = self.proposal, self.proposal.arguments
        if verdict == "respond" and not self.reason.text().strip():
            self.reason.complain("Type the reply.")
            return
        if verdict == "approve":
            try:
                arguments = self.form.value()
            except InvalidForm:
                return
            if not same(arguments, proposal.arguments) or "approve" not in proposal.verdicts:
                verdict = "edit"
                if fault := first_fault(plain(arguments), proposal.schema or {"type": "object"}):
                    _mark(self.form, self._complaint, fault)
                    return
        self.decision = Decision(proposal, verdict, arguments, self.reason.text().strip())
        self._verdict.setText(f"Chosen: {verdict}. It is sent with the other calls' verdicts.")
        self._verdict.show()
        self.decided.emit()


def _mark(form: ValueForm | None, complaint: QLabel, fault: Fault) -> None:
    if form and (control := form.mark(fault)):
        control.setFocus()
    else:
        complaint.setText(str(fault))
        complaint.show()
