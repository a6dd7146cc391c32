"""The card on which a recorded replay asks before a call that it has no record of."""

from engine.worker.protocol.running import CallsHeld, MakeCall
from studio.ui.panels.cards import Card
from studio.ui.session import Session
from studio.ui.theme import code_font
from studio.ui.widgets.parts import STRETCH, Part, button, column, paragraph, row
from studio.ui.wording import node_title

_MOST_DIFFERENCES = 3


class UnrecordedCard(Card):
    def __init__(self, held: CallsHeld, session: Session) -> None:
        call, runner = held.first, session.runner
        assert call
        heading = f"{node_title(call.node)} is about to call {call.title}"
        others = f" {held.count - 1:,} more {'is' if held.count == 2 else 'are'} waiting." if held.count > 1 else ""
        self.make_button = button("Make this call", lambda: runner.make_call(MakeCall(call.number)), "answer")
        self.make_all_button = button("Make all", lambda: runner.make_call(MakeCall()))
        self.make_all_button.setToolTip("Make each call of this run that has no record, and reuse the rest")
        self.stop_button = button("Stop", session.stop)
        super().__init__(
            "amber",
            paragraph(heading, tone="amber"),
            paragraph(f"There is no record of this call.{others} {call.reason}"),
            *(change_lines(*each) for each in call.differences[:_MOST_DIFFERENCES]),
            row(self.make_button, self.make_all_button, self.stop_button, STRETCH),
        )
        self.setAccessibleName(heading)
        self.setFocusProxy(self.make_button)


def change_lines(place: str, was: str, now: str) -> Part:
    lines = [paragraph(place, "quiet")]
    lines += [
        paragraph(f"{sign} {text}", tone=tone) for sign, text, tone in (("−", was, "red"), ("+", now, "green")) if text
    ]
    for line in lines:
        line.setFont(code_font(11))
    return column(*lines, spacing=1)
